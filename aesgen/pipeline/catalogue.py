"""What exists, and what combines with what."""

from typing import Any

from aesgen.ciphers import CIPHERS
from aesgen.circuit import Circuit, bundled_circuits
from aesgen.layouts import LAYOUTS
from aesgen.masking import SCHEMES
from aesgen.pipeline.extras import EXTRAS
from aesgen.pipeline.rounds import layouts_for
from aesgen.pipeline.settings import leakage_models
from aesgen.target import Target, bundled_targets


def catalogue() -> dict[str, list[dict[str, Any]]]:
    """Lists of layouts start with the default: at orders 0 and 1, or for `high_order_layouts` above that."""
    return {
        "targets": [
            {
                "name": name,
                "aliases": list(target.aliases),
                "description": target.description,
                "word_bits": target.word_bits,
                "high_order_layout": target.high_order_layout or target.layout,
                "leakage": list(leakage_models(target)),
                "layouts": _layouts(target, order=0),
                "high_order_layouts": _layouts(target, order=2),
            }
            for name, target in bundled_targets().items()
        ],
        "layouts": [
            {"name": name, "description": kind.description, "masked": not kind.indexes_by_secrets}
            for name, kind in LAYOUTS.items()
        ],
        "ciphers": [{"name": name, "modes": list(cipher.modes)} for name, cipher in CIPHERS.items()],
        "gadgets": [{"name": name, "description": scheme.description} for name, scheme in SCHEMES.items()],
        "extras": [{"name": name} for name in EXTRAS],
        "circuits": [_circuit(name) for name in bundled_circuits()],
    }


def _layouts(target: Target, order: int) -> dict[str, list[str]]:
    """By cipher, for those that take a layout."""
    return {cipher: layouts for cipher in CIPHERS if (layouts := layouts_for(cipher, target, order))}


def _circuit(name: str) -> dict[str, Any]:
    circuit = Circuit.load(name)
    return {
        "name": name,
        "inputs": len(circuit.inputs),
        "outputs": len(circuit.outputs),
        "gates": circuit.size,
        "products": circuit.products,
    }
