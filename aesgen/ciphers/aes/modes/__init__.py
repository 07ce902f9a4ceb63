"""Modes of operation. C in templates/<mode>/ steers; whatever touches a mode's secrets is a kernel here."""

from collections.abc import Callable

from aesgen.ciphers.aes.cipher import Aes
from aesgen.ciphers.aes.modes.blocks import SharedBlocks, add_blocks, copy_blocks, refresh_blocks
from aesgen.ciphers.aes.modes.chain import chain_blocks, chain_pair, double_block
from aesgen.ciphers.aes.modes.gcm import count_shared, ghash
from aesgen.ciphers.aes.modes.reveal import compare_block, reveal_batch, reveal_block
from aesgen.ciphers.component import Component
from aesgen.ir.program import Function

Kernel = Callable[[SharedBlocks], Function]

_AUTHENTICATING = (copy_blocks, refresh_blocks, add_blocks, chain_blocks, reveal_block, compare_block)

MODES: dict[str, tuple[Kernel, ...]] = {
    # These two handle nothing that the block functions do not expose, so they are C alone.
    "ctr": (),
    "cbc": (),
    "cmac": (*_AUTHENTICATING, double_block),
    "ccm": (*_AUTHENTICATING, chain_pair),
    "gcm": (*_AUTHENTICATING, chain_pair, ghash, count_shared, reveal_batch),
}
DEFAULT_MODES = ("ctr", "cbc")


def mode_components(aes: Aes, modes: tuple[str, ...]) -> list[Component]:
    """A kernel goes with the first mode that needs it."""
    blocks, written, components = SharedBlocks(aes), set[Kernel](), []
    for mode in modes:
        components.append(
            Component(mode, [kernel(blocks) for kernel in MODES[mode] if kernel not in written])
        )
        written.update(MODES[mode])
    return components
