"""GCM on runs that are long enough for powers of the hash key, through each function that hashes."""

from dataclasses import replace
from random import Random

from aesgen.options import Options
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.suite import Suite, expect, expect_bytes, trials
from aesgen.verify.subjects.aes.reference import BLOCK
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.modes.calls import has_mode, plan
from aesgen.verify.subjects.modes.reference import SEAL, Message

_SHORTEST = 16 * BLOCK + 1  # two groups, and a byte
_TWO_RUNS = (128 + 3 * 8 + 7) * BLOCK + 5  # the longest, another, and blocks that fill no group


def _may_have_powers(options: Options) -> bool:
    return has_mode("gcm", options) and options.order > 0 and options.optimize == "speed"


def long_runs(machine: Machine, random: Random) -> str:
    key = random.randbytes(machine.constants["key_bytes"])
    text, nonce, ad = (random.randbytes(_SHORTEST) for _ in range(3))
    context, message = keyed(machine, key), Message(text, nonce, ad, BLOCK)
    machine.instruction_limit *= 8
    cipher, tag = SEAL["gcm"](key, message)
    for cuts in (None, ()):
        job = plan(machine, context, "gcm", message, cuts=cuts)
        expect(job.run() == 0, "a long message returned an error")
        expect_bytes(job.out.read() + job.tag.read(), cipher + tag, "a long message")
        job = plan(machine, context, "gcm", replace(message, text=cipher), tag, cuts, offset=1, ad_cuts=[0])
        expect(job.run() == 0, "a long message was refused")
        expect_bytes(job.out.read(), message.text, "a long message, decrypting")
    if trials(machine, 2) == 1:
        return f"nonce, associated data and text of {_SHORTEST} bytes"
    message = Message(b"", random.randbytes(12), random.randbytes(_TWO_RUNS), BLOCK)
    job = plan(machine, context, "gcm", message)
    expect(job.run() == 0, "long associated data returned an error")
    expect_bytes(job.tag.read(), SEAL["gcm"](key, message)[1], "long associated data")
    return f"nonce and text of {_SHORTEST} bytes, and associated data of up to {_TWO_RUNS}"


SUITES = (Suite("gcm, long runs", _may_have_powers, long_runs, "gcm_ad_update"),)
