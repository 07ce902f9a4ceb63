"""With `--gadget two-bit`, each value of the two random bits works, and refreshes the key as it should."""

from collections.abc import Callable, Mapping

from aesgen.options import Options
from aesgen.verify.emulate import Buffer, Machine
from aesgen.verify.emulate.api import xor_bytes
from aesgen.verify.emulate.suite import expect


def is_two_bit(options: Options) -> bool:
    return options.gadget == "two-bit"


def always_fresh(machine: Machine) -> bool:
    """Two random bits often repeat, so `try_each_value` tests their masks instead."""
    return machine.constants["order"] > 0 and not is_two_bit(machine.manifest.options)


def try_each_value(
    machine: Machine, context: Buffer, share_bytes: int, calls: Mapping[str, Callable[[], None]]
) -> str:
    """`context` has two shares of `share_bytes`. Each of `calls` uses it once, and checks the result."""
    for function, call in calls.items():
        flips = []
        for machine.random.constant in range(4):
            before = context.read()
            call()
            flips.append(int.from_bytes(xor_bytes(before, context.read())))
        none, m0, m1, both = flips
        expect(
            (none, both) == (0, m0 ^ m1) and (m0 | m1).bit_count() >= 2 * 8 * share_bytes,
            f"{function} did not add one of the masks to every bit of the stored key",
        )
    return "all four values; each bit of the key's shares flips for two of them"
