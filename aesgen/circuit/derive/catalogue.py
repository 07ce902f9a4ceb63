"""Which bundled circuits are derived, and how."""

from dataclasses import replace

from aesgen.circuit.derive.field import Tower, towers
from aesgen.circuit.derive.sboxes import affine_map, basis_change, sbox
from aesgen.circuit.graph import GateGraph
from aesgen.circuit.search.optimize import optimize

TOWERS = {  # as `best_tower` finds them
    "tower-bits": Tower((0xBD, 0x5D, 0xA3), normal=False),
    "canright": Tower((0xBC, 0x5C, 0xFE), normal=True),
}

_CREDITS = {
    "tower-bits": "Satoh, Morioka, Takano and Munetoh (ASIACRYPT 2001)",
    "canright": 'David Canright, "A very compact S-box for AES" (CHES 2005)',
}
_SEED = 1
_SBOX_STEPS, _LINEAR_STEPS = 200_000, 5_000


def best_tower(normal: bool) -> Tower:
    """The one whose two S-boxes start out smallest."""
    return min(towers(normal), key=lambda tower: sbox(tower, False).size + sbox(tower, True).size)


def derived_circuits() -> dict[str, GateGraph]:
    """Straight from the algebra, before any search."""
    credit = "The affine map of FIPS 197, section 5.1.1"
    found = {
        "affine": (affine_map(False), credit + "."),
        "affine-inverse": (affine_map(True), credit + ", undone."),
    }
    for name, tower in TOWERS.items():
        roots = ", ".join(f"{root:#04x}" for root in tower.roots)
        idea = f"{'Normal' if tower.normal else 'Polynomial'} bases at each level, after {_CREDITS[name]}."
        credit = f"{idea} The tower adds the roots {roots} in turn."
        found[name], found[f"{name}-inverse"] = ((sbox(tower, inverse), credit) for inverse in (False, True))
        found[f"to-{name}"], found[f"from-{name}"] = (
            (basis_change(tower, back), credit) for back in (False, True)
        )
    return {name: replace(circuit, name=name, credit=credit) for name, (circuit, credit) in found.items()}


def as_bundled(circuit: GateGraph) -> GateGraph:
    """With its linear parts optimised. The products stay those of the derivation."""
    steps = _SBOX_STEPS if circuit.products else _LINEAR_STEPS
    best = optimize(circuit, _SEED, steps, keep_products=True).circuit
    command = f"python -m aesgen.circuit.derive (seed {_SEED}, {steps} steps)"
    return replace(best, credit=f"{circuit.credit} Derived by: {command}")
