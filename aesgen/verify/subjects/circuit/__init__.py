"""A user's own circuit."""

from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.circuit import suites, workloads

SUBJECT = Subject(suites=suites.SUITES, workloads=workloads.WORKLOADS)
