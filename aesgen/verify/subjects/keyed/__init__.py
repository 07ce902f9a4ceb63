"""What every cipher has, whichever it is."""

from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.keyed import refresh, scenarios, selftest

SUBJECT = Subject(
    suites=(
        *refresh.SUITES,
        *selftest.SUITES,
    ),
    scenarios=scenarios.SCENARIOS,
)
