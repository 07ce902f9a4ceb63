"""Checks the options, fills in their defaults, and builds the unmasked parts that they ask for."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from aesgen.backends.assembly import ISAS
from aesgen.backends.c.dialects import DIALECTS
from aesgen.ciphers import CIPHERS
from aesgen.ciphers.component import Component
from aesgen.ciphers.custom import circuit_component
from aesgen.ciphers.rounds import Direction, Rounds
from aesgen.circuit import Circuit, bundled_circuits
from aesgen.errors import AesgenError, unknown
from aesgen.ir.memory import Sharings
from aesgen.layouts import LAYOUTS, Layout
from aesgen.layouts.bitsliced import Bitsliced
from aesgen.masking import SCHEMES
from aesgen.options import Options, check_order
from aesgen.pipeline.extras import EXTRAS
from aesgen.target import Target, bundled_target, bundled_targets

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_LEAST_MEMORY = "packed"


@dataclass(frozen=True)
class Design:
    options: Options  # with every default resolved
    target: Target
    components: list[Component]
    circuits: list[Circuit]  # all that went in, for the credits


def resolve(options: Options, sources: Mapping[str, str]) -> Design:
    if "target" in sources:
        target = Target.parse(sources["target"], options.target)
    else:
        target = bundled_target(options.target)
        options = replace(options, target=target.name)
    _check_target(target)
    options = _resolve_masking(options, target)
    if not isinstance(options.prefix, str) or not _IDENTIFIER.fullmatch(options.prefix):
        raise AesgenError(f"the prefix {options.prefix!r} is not a C identifier of up to 64 characters")
    if options.reserve and not target.is_assembly:
        raise AesgenError(
            f"--reserve needs an assembly target; for {target.name}, give the compiler -ffixed-REG"
        )
    _choose("optimisation goal", options.optimize, ("speed", "size"))
    options = replace(options, extras=_choose_some("extra", options.extras, EXTRAS))
    design = _custom(options, target, sources) if options.circuit else _cipher(options, target, sources)
    for extra in options.extras:
        if objection := EXTRAS[extra].objection(design.options, target):
            raise AesgenError(f"--with {extra} {objection}")
    return design


def _custom(options: Options, target: Target, sources: Mapping[str, str]) -> Design:
    circuit = _circuit("circuit", options.circuit or "", sources).flattened
    component = circuit_component(circuit, Sharings(options.order + 1, target.word_bits // 8))
    return Design(options, target, [component], [circuit])


def _check_target(target: Target) -> None:
    sizes = {name: backend.word_sizes for name, backend in (ISAS | DIALECTS).items()}
    if target.word_bits not in sizes[_choose("backend", target.backend, sizes)]:
        known = " or ".join(map(str, sizes[target.backend]))
        raise AesgenError(f"the {target.backend} backend has words of {known} bits, not {target.word_bits}")
    for feature in target.features:
        if target.backend in ISAS and feature not in ISAS[target.backend].possible_features:
            raise AesgenError(f"the {target.backend} backend has no feature {feature!r}")


def leakage_models(target: Target) -> tuple[str, ...]:
    """The default first."""
    return ("transition", "value") if target.is_assembly and target.leakage.resources else ("value",)


def _resolve_masking(options: Options, target: Target) -> Options:
    check_order(options.order)
    if options.gadget and (
        objection := SCHEMES[_choose("gadget", options.gadget, SCHEMES)].objection(options)
    ):
        raise AesgenError(f"--gadget {options.gadget} {objection}")
    models = leakage_models(target)
    leakage = _choose("leakage model", options.leakage or models[0], ("transition", "value"))
    if leakage not in models:
        raise AesgenError(
            f"aesgen does not control the registers of {target.name}, so it cannot cover transitions "
            "there: use --leakage value, or an assembly target such as cortex-m4"
        )
    able = [
        name
        for name, each in SCHEMES.items()
        if leakage == "value" or options.order in each.transition_orders
    ]
    gadget = _choose("gadget", options.gadget or able[0], SCHEMES)
    if gadget not in able:
        raise AesgenError(
            f"no proof covers transitions for --gadget {gadget} at order {options.order}: "
            f"use --gadget {able[0]}, or --leakage value"
        )
    return replace(options, leakage=leakage, gadget=gadget)


def layouts_for(cipher: str, target: Target, order: int) -> list[str]:
    """Those that exist for this combination, the fastest first."""
    own, fastest = CIPHERS[cipher].layouts, (order > 1 and target.high_order_layout) or target.layout
    names = own(target) if own else dict.fromkeys([fastest, *LAYOUTS])
    kinds = {name: LAYOUTS[_choose("layout", name, LAYOUTS)] for name in names}
    return [
        name for name, kind in kinds.items() if kind.suits(target) and not (order and kind.indexes_by_secrets)
    ]


def _resolve_layout(options: Options, cipher: str, target: Target) -> str:
    possible = layouts_for(cipher, target, options.order)
    if options.layout is None:
        return _LEAST_MEMORY if options.optimize == "size" and _LEAST_MEMORY in possible else possible[0]
    if _choose("layout", options.layout, LAYOUTS) in possible:
        return options.layout
    ways = [f"--layout {' or '.join(possible)}"]
    if options.layout in layouts_for(cipher, target, 0):
        ways.insert(0, "--order 0")
    elif targets := [
        name for name, each in bundled_targets().items() if options.layout in layouts_for(cipher, each, 0)
    ]:
        ways.append(f"--target {' or '.join(targets)}")
    raise AesgenError(
        f"there is no {options.layout} layout for {cipher} on {target.name} at order {options.order}: "
        f"use {'; or '.join(ways)}"
    )


def _cipher(options: Options, target: Target, sources: Mapping[str, str]) -> Design:
    name = _choose("cipher", options.cipher or "aes128", CIPHERS)
    cipher, layout_name = CIPHERS[name], _resolve_layout(options, name, target)
    modes = _choose_some(
        f"mode of {name}", cipher.default_modes if options.modes is None else options.modes, cipher.modes
    )
    if (gadgets := LAYOUTS[layout_name].gadgets) and options.gadget not in gadgets:
        raise AesgenError(
            f"--gadget {options.gadget} does not work with --layout {layout_name}: "
            f"use --gadget {' or '.join(gadgets)}, or another layout"
        )
    layout = LAYOUTS[layout_name].build(target)
    options = replace(options, cipher=name, modes=modes, layout=layout_name)
    sbox = layout.default_sbox
    if target.unmasked_sbox and not options.order and isinstance(layout, Bitsliced):
        sbox = target.unmasked_sbox
    options, forward = _direction(options, layout, sbox, sources, inverse=False)
    options, inverse = _direction(options, layout, sbox, sources, inverse=True)
    backward = inverse if cipher.inverts and not options.encrypt_only else None
    compact, aligned = options.optimize == "size", "unaligned" not in target.features
    rounds = Rounds(layout, options.order + 1, forward, backward, compact, aligned)
    circuits = [circuit for each in (forward, backward) if each for circuit in (each.sbox, each.mixcolumns)]
    return Design(options, target, cipher.build(rounds, modes), circuits)


def _direction(
    options: Options, layout: Layout, default_sbox: str, sources: Mapping[str, str], inverse: bool
) -> tuple[Options, Direction]:
    stem, suffix = ("inverse_", "-inverse") if inverse else ("", "")
    sbox = getattr(options, f"{stem}sbox") or default_sbox + suffix
    mixcolumns = getattr(options, f"{stem}mixcolumns") or layout.default_mixcolumns + suffix
    direction = Direction(
        layout,
        layout.accept_sbox(_circuit(f"{stem}sbox", sbox, sources), inverse),
        layout.accept_mixcolumns(_circuit(f"{stem}mixcolumns", mixcolumns, sources), inverse),
        inverse,
    )
    if inverse:
        return replace(options, inverse_sbox=sbox, inverse_mixcolumns=mixcolumns), direction
    return replace(options, sbox=sbox, mixcolumns=mixcolumns), direction


def _circuit(option: str, name: str, sources: Mapping[str, str]) -> Circuit:
    if option in sources:
        return Circuit.parse(sources[option], name)
    return Circuit.load(_choose("circuit", name, bundled_circuits()))


def _choose(kind: str, name: str, known: Collection[str]) -> str:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return name


def _choose_some(kind: str, names: Collection[str], known: Collection[str]) -> tuple[str, ...]:
    """In a fixed order, so that the output does not depend on how they were listed."""
    if list(names) == ["none"]:
        return ()
    if "none" in names:
        raise AesgenError(f"'none' cannot be combined with another {kind}")
    chosen = {_choose(kind, name, [*known, "none"]) for name in names}
    return tuple(name for name in known if name in chosen)
