"""AEGIS."""

from aesgen.verify.subjects.aegis import reference
from aesgen.verify.subjects.chunked import ChunkedCipher, subject_of

AEGIS = ChunkedCipher("AEGIS", "RFC 10032", reference.encrypt, other_tag=32, wrong_tags=(0, 15, 24, 33))
SUBJECT = subject_of(AEGIS)
