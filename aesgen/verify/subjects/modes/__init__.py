"""The modes of AES."""

from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.modes import (
    associated,
    errors,
    long_runs,
    new_masks,
    scenarios,
    subkeys,
    suites,
    workloads,
)

SUBJECT = Subject(
    suites=(
        *suites.SUITES,
        *associated.SUITES,
        *long_runs.SUITES,
        *errors.SUITES,
        *new_masks.SUITES,
        *subkeys.SUITES,
    ),
    workloads=workloads.WORKLOADS,
    tasks=workloads.TASKS,
    scenarios=scenarios.SCENARIOS,
)
