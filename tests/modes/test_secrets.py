"""What the modes leave in memory."""

from dataclasses import replace
from random import Random

import pytest

from aesgen.verify.emulate.api import ERR_RNG, ERR_TAG, split, unshare
from aesgen.verify.subjects.aes import reference
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.modes.calls import plan
from aesgen.verify.subjects.modes.reference import SEAL, ghash, multiply, subkeys
from aesgen.verify.subjects.modes.suites import received, sample

KEY = Random("key").randbytes(16)
SHARED_BYTES = {"cmac": 32, "ccm": 64, "gcm": 128}  # at the end of a state, at order 1


def derived(mode, message):
    """The blocks that must stay in shares. The tag is among them, as it is never given out whole here."""
    nonce = message.nonce
    blocks = [*reference.expand_key(KEY), *subkeys(KEY)]
    if mode == "cmac":
        blocks += split(SEAL["cbc"](KEY, replace(message, text=message.text[:32], nonce=bytes(16)))[0], 2)
    elif mode == "ccm":
        blocks.append(reference.encrypt(KEY, (bytes([14 - len(nonce)]) + nonce).ljust(16, b"\0")))
    elif mode == "gcm":
        first = nonce + b"\0\0\0\1" if len(nonce) == 12 else ghash(KEY, b"", nonce)
        blocks += [reference.encrypt(KEY, first), ghash(KEY, message.ad, SEAL[mode](KEY, message)[0])]
        blocks += [first] * (len(nonce) != 12)
    if mode in ("cmac", "gcm"):
        blocks.append(SEAL[mode](KEY, replace(message, tag_bytes=16))[1])
    return blocks


def assert_absent(blocks, memory, where):
    for word in (block[at : at + 4] for block in blocks for at in range(0, len(block) - 3, 4)):
        assert not any(word) or (word not in memory and word[::-1] not in memory), where


def jobs(machine, mode):
    """Each direction, whole and streamed, and forged. Each comes with its result and its message."""
    context = keyed(machine, KEY)
    for number, cuts in ((0, None), (0, [16]), (1, None), (1, [16])):
        message = sample(mode, Random(number), 45, number)
        sent, tag = received(mode, KEY, message)
        yield plan(machine, context, mode, message, cuts=cuts), 0, message
        yield plan(machine, context, mode, sent, tag, cuts), 0, message
        if tag:
            yield plan(machine, context, mode, sent, bytes(len(tag)), cuts), ERR_TAG, message


@pytest.mark.parametrize("mode", SEAL)
@pytest.mark.parametrize("order", [1, pytest.param(0, marks=pytest.mark.slow)])
def test_no_secret_is_left_on_the_stack(machines, mode, order):
    machine = machines("cortex-m4", order, 128)
    for job, result, message in jobs(machine, mode):
        secrets, cipher = derived(mode, message), SEAL[mode](KEY, message)[0]
        exposed = [message.text, reference.xor_bytes(message.text, cipher)] if cipher else []
        for call in job.calls:
            assert call.make(machine) == (result if call is job.calls[-1] else 0)
            assert_absent(secrets + exposed, machine.stack_content, call.function)
            assert_absent(secrets * order, job.state.read(), f"the state after {call.function}")


@pytest.mark.parametrize("mode", ["cmac", "ccm", "gcm"])
def test_no_share_is_left_on_the_stack(firmware, mode):
    job = plan(firmware, keyed(firmware, KEY), mode, sample(mode, Random(0), 60, 1), cuts=[20, 40])
    start, first, second, third, finish = job.calls
    assert start.make(firmware) == first.make(firmware) == 0
    for call, result in ((second, 0), (third, ERR_RNG), (third, 0), (finish, 0)):
        before = job.state.read()[-SHARED_BYTES[mode] :]
        if result:
            firmware.random.fail_at(3)
        assert call.make(firmware) == result
        assert any(before)
        assert_absent(
            [before, job.state.read()[-SHARED_BYTES[mode] :]], firmware.stack_content, call.function
        )


def test_each_call_gives_the_stored_secrets_fresh_masks(firmware):
    message = sample("gcm", Random(0), 3, 1)
    job = plan(firmware, keyed(firmware, KEY), "gcm", message, cuts=[1, 2])
    stored = []
    assert job.calls[0].make(firmware) == 0
    for call in job.calls[1:-1]:
        assert call.make(firmware) == 0
        stored.append(split(job.state.read()[-SHARED_BYTES["gcm"] :], 4))
    assert unshare(stored[0][0], 2) == reference.encrypt(KEY, bytes(16))
    for sharings in zip(*stored, strict=True):
        assert len({unshare(sharing, 2) for sharing in sharings}) == 1
        assert len({sharing[:16] for sharing in sharings}) == 3


def start_gcm(machine, context, blocks):
    ad = Random(blocks).randbytes(16 * blocks)
    return machine.call("gcm_start", context, machine.new("gcm_state"), ad, len(ad), bytes(12), 12)


def costs_of_hashing(machine):
    """In random bytes: of so many blocks, of one product by gadgets, and of a new sharing of a key."""
    context = keyed(machine, KEY)

    def drawn(blocks):
        before = machine.random.bytes_drawn
        assert start_gcm(machine, context, blocks) == 0
        return machine.random.bytes_drawn - before

    none, one, two = map(drawn, range(3))
    refresh = one - none - (two - one)
    assert refresh >= 16
    return lambda blocks: drawn(blocks) - none, two - one, refresh


def test_no_more_than_16_blocks_are_hashed_under_one_sharing_of_the_key(machines):
    drawn, product, refresh = costs_of_hashing(machines("c32", 1, 128, modes=("gcm",), optimize="size"))
    for blocks, refreshes in ((16, 1), (17, 2), (32, 2), (33, 3)):
        assert drawn(blocks) == blocks * product + refreshes * refresh


def test_one_block_in_eight_takes_gadgets_and_powers_are_new_after_16_groups(masked):
    drawn, product, refresh = costs_of_hashing(masked)
    group = product + 16  # and a refresh of the total
    powers = drawn(16) - 2 * group
    assert powers >= 3 * product + 8 * refresh
    for blocks, runs in ((24, 1), (128, 1), (144, 2), (256, 2), (272, 3)):
        assert drawn(blocks) == blocks // 8 * group + runs * powers
    assert drawn(15) == 15 * product + refresh
    assert drawn(128 + 15) == drawn(128) + drawn(15)


@pytest.mark.parametrize("failing_draw", [5, 12, 25])
def test_no_power_of_the_hash_key_is_left_on_the_stack(firmware, failing_draw):
    """With no masks, share 0 is the secret. After a failure no later kernel wipes the stack by chance."""
    powers = [reference.encrypt(KEY, bytes(16))]
    while len(powers) < 8:
        powers.append(multiply(powers[-1], powers[0]))
    firmware.random.constant = 0
    try:
        context, before = keyed(firmware, KEY), firmware.random.calls
        assert start_gcm(firmware, context, 0) == 0
        firmware.random.fail_at(firmware.random.calls - before + failing_draw)
        assert start_gcm(firmware, context, 16) == ERR_RNG
    finally:
        firmware.random.constant = None
    assert_absent(powers, firmware.stack_content, "gcm_start")


def test_the_search_finds_a_secret_that_is_there(firmware):
    """With no masks, share 0 is the secret."""
    message = sample("gcm", Random(0), 3)
    firmware.random.constant = 0
    try:
        job = plan(firmware, keyed(firmware, KEY), "gcm", message, cuts=[])
        assert job.calls[0].make(firmware) == 0
    finally:
        firmware.random.constant = None
    with pytest.raises(AssertionError, match="the state"):
        assert_absent(derived("gcm", message), job.state.read(), "the state")
