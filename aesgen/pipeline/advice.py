"""What `generate` and `compile` say about choices that work, but cost more than they need to."""

from aesgen.ciphers.aes.modes import MODES
from aesgen.circuit.search.products import trial
from aesgen.layouts import LAYOUTS
from aesgen.manifest import Manifest
from aesgen.pipeline.library import Library
from aesgen.pipeline.rounds import narrowest_layout

_WORTH_A_NOTE = 5  # one product in so many


def notes(library: Library) -> list[str]:
    return [note for note in (idle_batch(library.manifest), needless_products(library)) if note]


def idle_batch(manifest: Manifest) -> str | None:
    """If a serial mode meets a batch that is wider than it has to be."""
    options, target = manifest.options, manifest.target
    serial = [name for name in options.modes or () if name in MODES and MODES[name].is_serial]
    if not (serial and options.cipher and options.layout and options.gadget):
        return None
    narrowest = narrowest_layout(options.cipher, target, options.order, options.gadget)
    blocks, fewest = (LAYOUTS[name].build(target).blocks for name in (options.layout, narrowest))
    if blocks <= fewest:
        return None
    return (
        f"a serial mode ({', '.join(serial)}) leaves most of this batch of {blocks} blocks idle. For it, "
        f"and for short messages, use --optimize latency, whose layout {narrowest} has a batch of {fewest}"
    )


def needless_products(library: Library) -> str | None:
    """If a masked circuit has many products that a few rewrites would save."""
    circuit = library.circuit
    if circuit is None or not library.manifest.options.order:
        return None
    saved, tried = trial(circuit)
    if not saved or saved * _WORTH_A_NOTE < tried:
        return None
    among = "its" if tried == circuit.products else "a sample of"
    return (
        f"products are what masking pays for, and this circuit has more than it needs: a quick trial saved "
        f"{saved:,} of {among} {tried:,}. Run `aesgen circuit optimize` on it first"
    )
