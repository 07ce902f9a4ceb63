"""Modes of operation. C in templates/<mode>/ steers; whatever touches a mode's secrets is a kernel here."""

from collections.abc import Callable
from dataclasses import dataclass, field

from aesgen.ciphers.aes.cipher import Aes
from aesgen.ciphers.aes.modes.blocks import SharedBlocks, add_blocks, copy_blocks, refresh_blocks
from aesgen.ciphers.aes.modes.chain import chain_blocks, chain_last, chain_pair, derive_subkeys, double_block
from aesgen.ciphers.aes.modes.counter import count_shared
from aesgen.ciphers.aes.modes.ghash.chained import ghash
from aesgen.ciphers.aes.modes.ghash.powers import GROUP, ghash_groups
from aesgen.ciphers.aes.modes.handing import give_block, put_semiblock, take_semiblock
from aesgen.ciphers.aes.modes.reveal import compare_block, reveal_batch, reveal_block
from aesgen.ciphers.component import Component
from aesgen.ciphers.interface import Request
from aesgen.ir.program import Function

Kernel = Callable[[SharedBlocks], Function]


@dataclass(frozen=True)
class Mode:
    """`details`, `left_out`, `on_shares` and `gives_shares` are those of its Component."""

    kernels: tuple[Kernel, ...] = ()
    details: dict[str, object] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    on_shares: tuple[str, ...] = ()
    gives_shares: tuple[str, ...] = ()
    is_serial: bool = False  # each block waits for the one before, so it cannot fill a batch
    latency_kernels: tuple[Kernel, ...] = ()  # those of --optimize latency, if they are others
    inverse_kernels: tuple[Kernel, ...] = ()  # those that are of use only beside the inverse cipher
    bulk_kernels: tuple[Kernel, ...] = ()  # those that spend flash to save gadgets on long messages


_AUTHENTICATING = (copy_blocks, refresh_blocks, chain_blocks, reveal_block, compare_block)

MODES = {
    # These two handle nothing that the block functions do not expose, so they are C alone.
    "ctr": Mode(),
    "cbc": Mode(is_serial=True),
    "cmac": Mode(
        (*_AUTHENTICATING, add_blocks, double_block, give_block),
        gives_shares=("cmac_shared",),
        is_serial=True,
        latency_kernels=(*_AUTHENTICATING, chain_pair, derive_subkeys, chain_last, give_block),
    ),
    "ccm": Mode((*_AUTHENTICATING, add_blocks, chain_pair), is_serial=True),
    "gcm": Mode(
        (*_AUTHENTICATING, add_blocks, chain_pair, ghash, count_shared, reveal_batch),
        bulk_kernels=(ghash_groups,),
        details={"hash_group": GROUP},
    ),
    "kw": Mode(
        gives_shares=("kw_unwrap_shared",),
        is_serial=True,
        inverse_kernels=(put_semiblock, take_semiblock, compare_block),
    ),
}
DEFAULT_MODES = ("ctr", "cbc")


def mode_components(aes: Aes, request: Request) -> list[Component]:
    """A kernel goes with the first mode that needs it."""
    blocks, written, components = SharedBlocks(aes, request.target), set[Kernel](), []
    has_bulk = request.shares > 1 and not (
        request.compact or request.one_mask_a_word or aes.rounds.low_latency
    )
    for name in request.modes:
        mode = MODES[name]
        kernels = mode.latency_kernels if aes.rounds.low_latency and mode.latency_kernels else mode.kernels
        if aes.rounds.backward:
            kernels += mode.inverse_kernels
        if has_bulk:
            kernels += mode.bulk_kernels
        entries = [kernel(blocks) for kernel in kernels if kernel not in written]
        components.append(
            Component(
                name,
                entries,
                details=mode.details,
                left_out=mode.left_out,
                on_shares=mode.on_shares,
                gives_shares=mode.gives_shares,
            )
        )
        written.update(kernels)
    return components
