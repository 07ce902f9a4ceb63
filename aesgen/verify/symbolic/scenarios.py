"""The sequences of calls that a claim is about. The prover and the simulator run the same ones."""

from collections.abc import Callable
from dataclasses import dataclass

from aesgen.errors import CannotRun
from aesgen.verify.subjects.aegis import scenarios as aegis
from aesgen.verify.subjects.modes import scenarios as modes
from aesgen.verify.symbolic.binary import Binary
from aesgen.verify.symbolic.caller import RNG, Caller


@dataclass(frozen=True)
class Scenario:
    name: str
    needs: str  # it applies to a library whose header declares this function
    run: Callable[[Caller], None]


def keyed_context(caller: Caller) -> int:
    size = caller.constants["key_bytes"]
    context = caller.allocate(caller.binary.image.context_size)
    caller.call("init_shared", context, caller.shared("key", size), caller.shares * size, *RNG)
    return context


def _blocks(caller: Caller) -> None:
    """The stored key shares link one call to the next, so the claim spans two."""
    context, size = keyed_context(caller), caller.constants["batch_bytes"]
    second = "decrypt_shared" if caller.has("decrypt_shared") else "encrypt_shared"
    for function, secret in (("encrypt_shared", "data"), (second, "more data")):
        caller.call(function, context, caller.shared(secret, size), caller.shares * size)


def _refresh(caller: Caller) -> None:
    size = caller.constants["key_bytes"]
    caller.call("refresh_shares", caller.shared("key", size), caller.shares * size, *RNG)


def _circuit(caller: Caller) -> None:
    size = caller.constants["word_bits"] // 8
    out = caller.allocate(caller.constants["outputs"] * caller.shares * size)
    caller.call("circuit", out, caller.shared("input", size, caller.constants["inputs"]), *RNG)


def _block_keys(caller: Caller) -> None:
    sizes = {"data": caller.constants["batch_bytes"], "key": caller.constants["batch_key_bytes"]}
    data, keys = ((caller.shared(name, size), caller.shares * size) for name, size in sizes.items())
    caller.call("encrypt_with_keys_shared", *data, *keys, *RNG)


def _keyed(run: Callable[[Caller, int], None]) -> Callable[[Caller], None]:
    return lambda caller: run(caller, keyed_context(caller))


SCENARIOS = (
    Scenario("blocks", "encrypt_shared", _blocks),
    Scenario("refresh", "refresh_shares", _refresh),
    Scenario("circuit", "circuit", _circuit),
    Scenario("block keys", "encrypt_with_keys_shared", _block_keys),
    Scenario("cmac", "cmac", _keyed(modes.cmac)),
    Scenario("ccm", "ccm_encrypt", _keyed(modes.ccm)),
    Scenario("gcm", "gcm_start", _keyed(modes.gcm)),
    Scenario("gcm, hashed nonce", "gcm_decrypt", _keyed(modes.gcm_hashed_nonce)),
    Scenario("aegis encrypt", "aegis_encrypt", _keyed(aegis.encrypt)),
    Scenario("aegis decrypt", "aegis_decrypt", _keyed(aegis.decrypt)),
    Scenario("aegis stream", "aegis_start", _keyed(aegis.stream)),
)


def scenarios(binary: Binary) -> list[Scenario]:
    """Each is to be run on a machine of its own: `scenario.run(Caller(binary, binary.machine(...)))`."""
    found = [scenario for scenario in SCENARIOS if scenario.needs in binary.image.header.functions]
    if not found:
        raise CannotRun(
            f"the header in {binary.folder} declares no function that takes shares; generate it again"
        )
    return found
