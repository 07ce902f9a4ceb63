"""The subject of the toy mode in test_adding.py."""

from aesgen.verify.emulate.api import share, succeed, unshare
from aesgen.verify.emulate.suite import Suite, expect_bytes
from aesgen.verify.emulate.workload import Workload
from aesgen.verify.subjects import Subject
from aesgen.verify.subjects.aes.reference import BLOCK, encrypt
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.keyed.scenarios import keyed_context
from aesgen.verify.symbolic import Scenario


def has_twice(options):
    return "twice" in options.modes


def random_block(machine, random):
    key, block = random.randbytes(machine.constants["key_bytes"]), random.randbytes(BLOCK)
    count = machine.constants["shares"]
    shares = machine.buffer(share(block, count, random))
    succeed(machine, "twice", keyed(machine, key), shares)
    expect_bytes(unshare(shares.read(), count), encrypt(key, encrypt(key, block)), "twice")
    return "1 block"


def one_block(machine, rng, length):
    context = keyed(machine, bytes(machine.constants["key_bytes"]), rng)
    return "twice", (context, machine.buffer(length * machine.constants["shares"]))


def shared_block(caller):
    caller.call("twice", keyed_context(caller), caller.shared("data", BLOCK))


SUBJECT = Subject(
    suites=(Suite("twice", has_twice, random_block),),
    workloads=(Workload("twice", has_twice, one_block, "call", length=BLOCK),),
    scenarios=(Scenario("twice", "twice", shared_block),),
)
