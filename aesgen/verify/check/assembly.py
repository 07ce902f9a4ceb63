"""The promises that only assembly makes: a bound on its stack, and registers that it leaves alone."""

from aesgen.errors import CannotRun
from aesgen.manifest import Manifest
from aesgen.verify.build.image import Image
from aesgen.verify.emulate import Fault
from aesgen.verify.emulate.suite import expect
from aesgen.verify.isa import isa_of


def stack_bound(image: Image, manifest: Manifest, used: list[int]) -> str:
    """`used` has the deepest that any kernel went in each suite that ran."""
    macro = f"{manifest.options.prefix.upper()}_STACK_BYTES"
    if "stack_bytes" not in image.header.macros:
        raise Fault(f"the header does not define {macro}")
    if not used:
        raise CannotRun("no kernel ran")
    bound = image.header.macros["stack_bytes"]
    expect(max(used) <= bound, f"a kernel used {max(used)} bytes of stack, and {macro} is {bound}")
    return f"{max(used)} bytes used, and {macro} is {bound}"


def reserved_registers(image: Image, manifest: Manifest) -> str:
    """Every instruction is read: saving and restoring a reserved register would pass any run."""
    isa, code = isa_of(image), image.assembly
    reserved = {isa.number(name): name for name in manifest.options.reserve}
    for instruction in isa.classify(image.read(code.start, len(code)), code.start):
        for register in reserved.keys() & instruction.registers:
            raise Fault(f"{image.describe(instruction.address)} uses {reserved[register]}")
    return f"no instruction of the assembly names {', '.join(reserved.values())}"
