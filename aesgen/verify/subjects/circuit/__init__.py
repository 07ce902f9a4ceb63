"""A user's own circuit."""

from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.circuit import scenarios, suites, workloads

SUBJECT = Subject(suites=suites.SUITES, workloads=workloads.WORKLOADS, scenarios=scenarios.SCENARIOS)
