"""AEGIS refuses bad arguments, and survives a failing random source."""

from random import Random

from aesgen.verify.emulate import Argument, Buffer, Machine
from aesgen.verify.emulate.api import ERR_ARGUMENT, ERR_LENGTH, expect_result, succeed
from aesgen.verify.emulate.suite import Suite, expect, expect_bytes, expect_refusal, failing_calls
from aesgen.verify.subjects.aegis.reference import is_aegis
from aesgen.verify.subjects.aegis.suites import AeadCase, random_key, round_trip

Arguments = dict[str, Argument]

_WRONG_LENGTHS = {"tag_len": (0, 15, 24, 33), "nonce_len": (0, 12, 48)}


def _calls(machine: Machine, context: Buffer, state: Buffer, message: AeadCase) -> dict[str, Arguments]:
    """Good arguments for each function, by name."""
    data: Arguments = {
        "out": machine.buffer(len(message.plain)),
        "in": message.cipher,
        "len": len(message.plain),
    }
    tag: Arguments = {"tag": machine.buffer(message.tag), "tag_len": len(message.tag)}
    header = dict(zip(("ad", "ad_len", "nonce", "nonce_len"), message.header, strict=True))
    whole: Arguments = {"ctx": context, "out": data["out"], **tag, **data, **header}
    ongoing: Arguments = {"ctx": context, "state": state}
    return {
        "aegis_encrypt": whole,
        "aegis_decrypt": whole,
        "aegis_start": {**ongoing, **header},
        "aegis_encrypt_update": {**ongoing, **data},
        "aegis_decrypt_update_unverified": {**ongoing, **data},
        "aegis_finish": {**ongoing, **tag},
        "aegis_verify": {**ongoing, **tag},
    }


def bad_arguments(machine: Machine, random: Random) -> str:
    key, context = random_key(machine, random)
    message, state = AeadCase.draw(machine, random, key, 5, 3, 16), machine.new("aegis_state")
    succeed(machine, "aegis_start", context, state, *message.header)
    calls = _calls(machine, context, state, message)
    for function, good in calls.items():
        for name, value in good.items():
            code, wrong = (
                (ERR_LENGTH, _WRONG_LENGTHS.get(name, ()))
                if isinstance(value, int)
                else (ERR_ARGUMENT, (None,))
            )
            for each in wrong:
                expect_refusal(
                    machine, code, f"when {name} is {each}", function, *{**good, name: each}.values()
                )
    succeed(machine, "aegis_encrypt_update", context, state, None, None, 0)

    machine.call("aegis_wipe", state)
    expect(not any(state.read()), "aegis_wipe left bytes of the state that are not zero")
    for function, good in calls.items():
        if "nonce" not in good:
            expect_refusal(machine, ERR_ARGUMENT, "after aegis_wipe", function, *good.values())

    succeed(machine, "aegis_start", context, state, *message.header)
    ready = context.read()
    for clearing in ("wipe", "init", "init_shared"):
        context.write(ready)
        if clearing == "wipe":
            machine.call("wipe", context)
        else:
            expect_result(machine, ERR_LENGTH, clearing, context, key, len(key) - 1, *machine.rng)
        expect(not any(context.read()), f"{clearing} left bytes of the context that are not zero")
        for function, good in calls.items():
            expect_refusal(machine, ERR_ARGUMENT, f"with no key, after {clearing}", function, *good.values())
    return "null pointers, wrong lengths, and a wiped state or context"


def failing_source(machine: Machine, random: Random) -> str:
    key, context = random_key(machine, random)
    message = AeadCase.draw(machine, random, key, machine.constants["batch_bytes"] + 3, 2, 16)
    # As a buffer of bytes, the state gets its first content back before each call.
    state, cases = machine.buffer(machine.size_of("aegis_state")), 0
    calls = _calls(machine, context, state, message)
    del calls["aegis_decrypt_update_unverified"], calls["aegis_verify"]  # they share their twins' code
    for function, good in calls.items():
        arguments = {**good, "in": message.plain} if function == "aegis_encrypt_update" else dict(good)
        outputs = {
            name: machine.buffer(len(buffer))
            for name, buffer in good.items()
            if isinstance(buffer, Buffer)
            and (name == "out" or (name == "tag" and function != "aegis_decrypt"))
        }
        arguments |= outputs
        before = state.read()
        for when in failing_calls(machine, function, *arguments.values()):
            for name, buffer in outputs.items():
                expect(not any(buffer.read()), f"{function} did not zero its {name} {when}")
            expect(state.read() == before, f"{function} changed the state {when}")
            cases += 1
        if "state" in good:
            succeed(machine, function, *arguments.values())
    expect_bytes(outputs["tag"].read(), message.tag, "the tag of a stream whose every call was tried again")
    round_trip(machine, context, message)
    for when in failing_calls(machine, "init", context, key, len(key), *machine.rng):
        expect(not any(context.read()), f"init left a context {when}")
    return f"{cases} failures: zeroed output, and a key and a state that are good for a retry"


SUITES = (
    Suite("AEGIS bad arguments", is_aegis, bad_arguments),
    Suite(
        "AEGIS failing random source", lambda options: is_aegis(options) and options.order > 0, failing_source
    ),
)
