"""The one check that a back end can serve a target."""

from aesgen.backends.assembly.isa import ISAS
from aesgen.backends.c.dialects import DIALECTS
from aesgen.errors import AesgenError
from aesgen.pipeline.choices import choose
from aesgen.target import Target


def check_target(target: Target) -> None:
    sizes = {name: backend.word_sizes for name, backend in (ISAS | DIALECTS).items()}
    if target.word_bits not in sizes[choose("backend", target.backend, sizes)]:
        known = " or ".join(map(str, sizes[target.backend]))
        raise AesgenError(f"the {target.backend} backend has words of {known} bits, not {target.word_bits}")
    if not target.is_assembly:
        return
    isa = ISAS[target.backend](target)
    for feature in target.features:
        if feature not in isa.possible_features:
            raise AesgenError(f"the {target.backend} backend has no feature {feature!r}")
    for register in target.registers:
        choose("register", register, isa.registers)
    for register in isa.arguments:
        if register not in target.registers:
            raise AesgenError(f"{register} carries arguments, so add it to the registers of {target.name}")
