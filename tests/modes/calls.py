"""Short ways to take a message through a mode."""

from dataclasses import replace

from aesgen.verify.emulate.api import ERR_TAG
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.modes.calls import plan


def seal(machine, mode, key, message, **how):
    job = plan(machine, keyed(machine, key), mode, message, **how)
    assert job.run() == 0
    return job.out.read(), job.tag.read()


def assert_round_trip(machine, mode, key, message, ciphertext, tag, **how):
    assert seal(machine, mode, key, message, **how) == (ciphertext, tag), (key.hex(), message)
    sent = replace(message, text=ciphertext or message.text)
    job = plan(machine, keyed(machine, key), mode, sent, tag, **how)
    assert job.run() == 0
    assert job.out.read() == (b"" if mode == "cmac" else message.text)


def assert_rejected(machine, mode, key, sent, tag, code=ERR_TAG, **how):
    job = plan(machine, keyed(machine, key), mode, sent, tag, **how)
    before = job.out.read()
    assert job.run() == code, (key.hex(), sent)
    if how.get("cuts") is None:
        assert job.out.read() == (bytes(len(job.out)) if code == ERR_TAG else before)
