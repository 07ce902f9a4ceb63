"""The options that every library has, checked and with their defaults filled in."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace

from aesgen.errors import AesgenError, AesgenWarning
from aesgen.masking import SCHEMES
from aesgen.options import GOALS, INTERRUPTS, LEAKAGE_MODELS, Options, check_order
from aesgen.pipeline.choices import choose, choose_some
from aesgen.pipeline.extras import EXTRAS
from aesgen.pipeline.targets import check_target
from aesgen.target import Target, bundled_target

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
# The system's headers that the output includes, itself or through others. Its own would take their place.
_HEADERS = (
    *("features", "stddef", "stdint", "stdio", "stdlib", "string", "unistd"),
    *("arm_neon", "mm_malloc", "wasm_simd128"),
)


@dataclass(frozen=True)
class Settings:
    target: Target
    target_name: str  # that of a bundled target, or of the user's file
    order: int
    gadget: str
    leakage: str
    optimize: str
    interrupts: str | None  # None for C
    reserve: tuple[str, ...]
    extras: tuple[str, ...]
    prefix: str

    @property
    def compact(self) -> bool:
        return self.optimize == "size"

    @property
    def low_latency(self) -> bool:
        return self.optimize == "latency"

    @property
    def defers_interrupts(self) -> bool:
        """Order 0 has no share to keep from a handler."""
        return self.interrupts == "defer" and self.order > 0

    @property
    def resources(self) -> tuple[str, ...]:
        """Those whose transitions are covered."""
        return self.target.leakage.resources if self.order and self.leakage == "transition" else ()

    def recorded_in(self, options: Options) -> Options:
        return replace(
            options,
            target=self.target_name,
            gadget=self.gadget,
            leakage=self.leakage,
            extras=self.extras,
            interrupts=self.interrupts,
        )


def resolve_settings(options: Options, sources: Mapping[str, str], share_bits: int | None = None) -> Settings:
    """`share_bits` is the width of a share in the caller's arrays, if that may be less than a word."""
    if "target" in sources:
        target, target_name = Target.parse(sources["target"], options.target), options.target
    else:
        target = bundled_target(options.target)
        target_name = target.name
    check_target(target)
    check_order(options.order)
    leakage = _leakage(options, target, share_bits or target.word_bits)
    gadget = _gadget(options, leakage)
    if not isinstance(options.prefix, str) or not _IDENTIFIER.fullmatch(options.prefix):
        raise AesgenError(f"the prefix {options.prefix!r} is not a C identifier of up to 64 characters")
    if (header := options.prefix.lower()) in _HEADERS or header.endswith("intrin"):  # x86 has dozens
        raise AesgenError(f"the prefix {options.prefix!r} would hide <{header}.h>; choose another")
    if options.reserve and not target.is_assembly:
        raise AesgenError(
            f"--reserve needs an assembly target; for {target.name}, give the compiler -ffixed-REG"
        )
    return Settings(
        target=target,
        target_name=target_name,
        order=options.order,
        gadget=gadget,
        leakage=leakage,
        optimize=choose("optimisation goal", options.optimize, GOALS),
        interrupts=_interrupts(options, target),
        reserve=options.reserve,
        extras=choose_some("extra", options.extras, EXTRAS),
        prefix=options.prefix,
    )


def _interrupts(options: Options, target: Target) -> str | None:
    given = INTERRUPTS[0] if options.interrupts is None else options.interrupts
    chosen = choose("value of --interrupts", given, INTERRUPTS)
    if chosen == "defer" and not target.is_assembly:
        raise AesgenError(
            f"aesgen does not control the registers of {target.name}, so it cannot tell where an interrupt "
            "is safe: leave out --interrupts defer, or use an assembly target such as cortex-m4"
        )
    return chosen if target.is_assembly else None


def leakage_models(target: Target) -> tuple[str, ...]:
    """The default first."""
    return LEAKAGE_MODELS if target.is_assembly and target.leakage.resources else ("value",)


def _leakage(options: Options, target: Target, share_bits: int) -> str:
    models = leakage_models(target)
    leakage = choose("leakage model", options.leakage or models[0], LEAKAGE_MODELS)
    if leakage not in models:
        raise AesgenError(
            f"aesgen does not control the registers of {target.name}, so it cannot cover transitions "
            "there: use --leakage value, or an assembly target such as cortex-m4"
        )
    are_packed = options.order and share_bits < target.word_bits and "memory" in target.leakage.resources
    if leakage == "value" or not are_packed:
        return leakage
    reason = (
        f"on {target.name}, two shares of a {share_bits}-bit word lie in one memory word of the caller's "
        "arrays, so transitions cannot be covered"
    )
    if options.leakage:
        raise AesgenError(f"{reason}: use words of {target.word_bits} bits, or --leakage value")
    warnings.warn(f"{reason}: the claim is about values only", AesgenWarning, stacklevel=6)
    return "value"


def _gadget(options: Options, leakage: str) -> str:
    if options.gadget:
        scheme = SCHEMES[choose("gadget", options.gadget, SCHEMES)]
        if objection := scheme.objection(options):
            raise AesgenError(f"--gadget {options.gadget} {objection}")
    able = [
        name
        for name, each in SCHEMES.items()
        if leakage == "value" or options.order in each.transition_orders
    ]
    gadget = options.gadget or able[0]
    if gadget not in able:
        raise AesgenError(
            f"no proof covers transitions for --gadget {gadget} at order {options.order}: "
            f"use --gadget {able[0]}, or --leakage value"
        )
    return gadget
