"""What calls leave on the emulator's stack.

Two runs differ only in their key and message: even their masks are the same. Whatever then differs on the
stack is a secret or a share of one, in any layout, unless it is a piece of a ciphertext or tag.
"""

from random import Random

import pytest

from aesgen.manifest import Manifest
from aesgen.verify.build.toolchain import build_image
from aesgen.verify.emulate import start
from aesgen.verify.emulate.api import succeed
from tests.extras.tools import require
from tests.portability.calls import good_call
from tests.portability.driver import whole_library
from tests.portability.test_builds import AEGIS, ARM, RISCV, case, quick
from tests.verify.folders import edit, generated


def in_two_runs(folder, cc, flags, observe):
    manifest = Manifest.read(folder)
    image, observations = build_image(folder, manifest, cc, flags.split()), []
    for seed in (1, 2):
        secrets = Random(seed)
        with start(image, manifest) as machine:
            key, message = secrets.randbytes(machine.constants["key_bytes"]), secrets.randbytes(48)
            observations.append(observe(machine, key, message))
    return observations


def after_every_function(machine, key, message):
    left = {}
    for function in machine.image.header.functions:
        arguments = good_call(machine, function, key, message, Random(0))
        given = arguments["in"].read() if "in" in arguments else message
        assert machine.call(function, *arguments.values()) == 0 or function.endswith("wipe")
        public = b"".join(arguments[name].read() for name in ("tag", "iv") if name in arguments)
        if "encrypt" in function and "out" in arguments:
            public += arguments["out"].read()
        if "decrypt" in function:
            public += given
        left[function] = machine.stack_content, public
    return left


def secret_words(one, other):
    (stack, public), (other_stack, _) = one, other
    assert len(stack) == len(other_stack)
    words = [(stack[at : at + 4], other_stack[at : at + 4]) for at in range(0, len(stack), 4)]
    changed = [bytes(a for a, b in zip(*pair, strict=True) if a != b) for pair in words]
    return [
        (4 * index - len(stack), word.hex())
        for index, (word, _) in enumerate(words)
        if word not in public and changed[index] not in public
    ]


@pytest.mark.parametrize(
    ("options", "cc", "flags"),
    [
        quick({"target": "cortex-m0"}, ARM, "-O2"),
        *(case({"target": "cortex-m4"}, ARM, flags) for flags in ("-O0", "-Os", "-O3 -flto")),
        case({"target": "cortex-m4"}, None, "-O2"),
        case({"target": "cortex-m4", "order": 0}, ARM, "-O2"),
        case({"target": "cortex-m4", "order": 0, "layout": "t-table"}, ARM, "-O2"),
        case({"target": "cortex-m4", **AEGIS}, ARM, "-O2"),
        case({"target": "cortex-m0", "order": 0, **AEGIS}, ARM, "-Os"),
        case({"target": "rv32i"}, RISCV, "-O2"),
        case({"target": "neon"}, None, "-O2"),
    ],
)
def test_no_call_leaves_a_secret(tmp_path, options, cc, flags):
    require(*filter(None, [cc]))
    one, other = in_two_runs(whole_library(tmp_path, **options), cc, flags, after_every_function)
    found = {function: secret_words(one[function], other[function]) for function in one}
    assert not any(found.values()), "\n".join(
        f"{name}: {words[:8]}" for name, words in found.items() if words
    )


_CALLER = """
#include "aesgen.h"
__attribute__((used, externally_visible))
int harness_use_once(const uint8_t *key, aesgen_rng rng, void *state)
{
    aesgen_ctx ctx;
    const int status = aesgen_init(&ctx, key, AESGEN_KEY_BYTES, rng, state);
    aesgen_wipe(&ctx);
    return status;
}
"""


def test_a_wipe_survives_link_time_optimisation(tmp_path):
    def use_once(machine, key, _):
        succeed(machine, "harness_use_once", key, *machine.rng)
        return machine.stack_content, b""

    def left():
        return secret_words(*in_two_runs(folder, ARM, "-O3 -flto -fbuiltin", use_once))

    require(ARM)
    folder = generated(tmp_path, target="cortex-m4")
    (folder / "caller.c").write_text(_CALLER)  # beside the library, and so optimised with it
    assert left() == []
    edit(folder / "aesgen.c", '__asm__ __volatile__("" : : "r"(secret) : "memory");', "")
    assert len(left()) >= 44  # a plain memset is dropped, and the round keys stay
