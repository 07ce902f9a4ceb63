"""The subject of the toy cipher in test_adding.py."""

from aesgen.verify.emulate.api import share, succeed
from aesgen.verify.emulate.suite import Suite, expect_bytes
from aesgen.verify.emulate.workload import Workload
from aesgen.verify.subjects import Subject
from aesgen.verify.symbolic import RNG, Scenario

WORD = 4  # bytes


def is_toy(options):
    return options.cipher == "toy"


def reference(key, data):
    k, x = (int.from_bytes(word, "little") for word in (key, data))
    for _ in range(2):
        x ^= k
        x ^= x >> 1 & x >> 2
    return (x ^ k).to_bytes(WORD, "little")


def random_words(machine, random):
    for _ in range(4):
        key, data = random.randbytes(WORD), random.randbytes(WORD)
        word = machine.buffer(data)
        succeed(machine, "toy", word, share(key, machine.constants["shares"], random), *machine.rng)
        expect_bytes(word.read(), reference(key, data), "toy")
    return "4 words"


def one_word(machine, rng, length):
    return "toy", (machine.buffer(length), bytes(WORD * machine.constants["shares"]), *rng)


def shared_key(caller):
    caller.call_unmasking("toy", caller.public(WORD), caller.shared("key", WORD), *RNG)


SUBJECT = Subject(
    suites=(Suite("toy", is_toy, random_words),),
    workloads=(Workload("toy", is_toy, one_word, "call", length=WORD, is_headline=True),),
    scenarios=(Scenario("toy", "toy", shared_key),),
)
