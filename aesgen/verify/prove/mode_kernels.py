"""The kernels of CMAC, CCM and GCM in a masked program, in the order in which their C calls them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aesgen.verify.prove.masked_program import Caller

_BLOCK = 16


def _zeros(caller: "Caller", blocks: int = 1) -> int:
    """Shared blocks, as C clears them."""
    return caller.public(bytes(blocks * caller.program.shares * _BLOCK))


def _end(caller: "Caller", block: int, mask: int) -> None:
    """Add a secret to a block that was kept between calls. Compare a part of the sum, and give that out."""
    work, wanted = _zeros(caller), caller.public(b"\xff" * 12 + bytes(4))
    caller.call("refresh_blocks", work, block, 1)
    caller.call("copy_blocks", block, work, 1)
    caller.call("add_blocks", block, mask, 1)
    caller.allow_unmasking()
    caller.call("compare_block", caller.public(1), block, caller.public(_BLOCK), wanted)
    caller.call("reveal_block", caller.public(_BLOCK), block, wanted)


def cmac(caller: "Caller") -> None:
    keys, chain, subkey = caller.round_keys(), _zeros(caller), _zeros(caller)
    caller.call("chain_blocks", keys, subkey, caller.public(bytes(_BLOCK)), 1)
    caller.call("double_block", subkey)
    caller.call("add_blocks", chain, subkey, 1)
    caller.call("chain_blocks", keys, chain, caller.public(_BLOCK), 1)
    _end(caller, chain, _zeros(caller))


def pair(caller: "Caller") -> None:
    keys, first = caller.round_keys(), _zeros(caller, 2)
    caller.call("chain_pair", keys, first, caller.public(_BLOCK), caller.public(_BLOCK))
    _end(caller, first, first + caller.program.shares * _BLOCK)


def gcm(caller: "Caller") -> None:
    keys, key, total = caller.round_keys(), _zeros(caller), _zeros(caller)
    batch = _zeros(caller, caller.constants["batch_bytes"] // _BLOCK)
    caller.call("chain_blocks", keys, key, caller.public(bytes(_BLOCK)), 1)
    caller.call("refresh_blocks", total, key, 1)
    caller.call("add_blocks", total, key, 1)
    caller.call("ghash", total, key, caller.public(2 * _BLOCK), 2)
    caller.call("count_shared", batch, total, 1)
    caller.call("encrypt_shared", keys, batch)
    caller.allow_unmasking()
    caller.call("reveal_batch", caller.public(_BLOCK), batch, 1)


SCENARIOS = {"double_block": cmac, "chain_pair": pair, "ghash": gcm}
"""By a kernel that each needs."""
