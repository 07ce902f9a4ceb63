"""The mask generator."""

from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.drbg import suites

SUBJECT = Subject(suites=suites.SUITES)
