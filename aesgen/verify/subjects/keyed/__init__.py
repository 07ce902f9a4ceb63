"""What every cipher has, whichever it is."""

from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.keyed import refresh, selftest

SUBJECT = Subject(
    suites=(
        *refresh.SUITES,
        *selftest.SUITES,
    )
)
