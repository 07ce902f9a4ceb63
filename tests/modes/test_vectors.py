"""NIST's files, RFC 3686 and Wycheproof, invalid cases included."""

import json
import re
from collections import Counter

import cryptography_vectors
import pytest

from aesgen.verify.emulate.api import ERR_LENGTH, succeed
from aesgen.verify.subjects.keyed.api import keyed
from aesgen.verify.subjects.modes.calls import plan
from aesgen.verify.subjects.modes.reference import Message
from tests.modes.calls import assert_rejected, assert_round_trip
from tests.rsp import read_rsp


def sampled(stride):
    """The quick suite takes one record in so many."""
    return pytest.mark.parametrize("stride", [stride, pytest.param(1, marks=pytest.mark.slow)])


def key_bits(machine):
    return 8 * machine.constants["key_bytes"]


def records(name, machine):
    with cryptography_vectors.open_vector_file(name.format(key_bits(machine)), "r") as file:
        found = read_rsp(file.read())
    assert found
    return found


def fields(record, *names):
    return [bytes.fromhex(record[name]) for name in names]


def assert_unauthenticated(machine, mode, found):
    for record in found:
        key, iv, plain, cipher = fields(record, "KEY", "IV", "PLAINTEXT", "CIPHERTEXT")
        assert_round_trip(machine, mode, key, Message(plain, iv), cipher, b"")


def test_ctr(host):
    assert_unauthenticated(host, "ctr", records("ciphers/AES/CTR/aes-{}-ctr.txt", host))


@sampled(7)
def test_cbc(host, stride):
    for kind in ("GFSbox", "KeySbox", "VarKey", "VarTxt", "MMT"):
        assert_unauthenticated(host, "cbc", records(f"ciphers/AES/CBC/CBC{kind}{{}}.rsp", host)[::stride])


def test_cmac(host):
    for record in records("CMAC/nist-800-38b-aes{}.txt", host):
        key, text, tag = fields(record, "KEY", "MESSAGE", "OUTPUT")
        for size in (16, 8, 1):
            assert_round_trip(host, "cmac", key, Message(text, tag_bytes=size), b"", tag[:size])


def ccm_records(kind, machine):
    """These files give lengths, keys and nonces once for many records."""
    latest = {}
    for record in records(f"ciphers/AES/CCM/{kind}{{}}.rsp", machine):
        latest |= dict(re.findall(r"(\w+) = (\d+)", record["section"])) | record
        if "Count" in record:
            yield dict(latest)


@sampled(7)
def test_ccm(host, stride):
    results = Counter()
    for kind in ("VADT", "VNT", "VPT", "VTT", "DVPT"):
        for record in list(ccm_records(kind, host))[::stride]:
            key, nonce, ad, plain, sealed = fields(record, "Key", "Nonce", "Adata", "Payload", "CT")
            size, ad = int(record["Plen"]), ad[: int(record["Alen"])]
            cipher, tag = sealed[:size], sealed[size:]
            results[record.get("Result")] += 1
            if record.get("Result") == "Fail":
                assert_rejected(host, "ccm", key, Message(cipher, nonce, ad), tag)
            else:
                message = Message(plain[:size], nonce, ad, int(record["Tlen"]))
                assert_round_trip(host, "ccm", key, message, cipher, tag)
    assert set(results) == {None, "Pass", "Fail"}


@sampled(61)
def test_gcm(host, stride):
    forgeries = 0
    for kind in ("EncryptExtIV", "Decrypt"):
        for record in records(f"ciphers/AES/GCM/gcm{kind}{{}}.rsp", host)[::stride]:
            key, nonce, ad, cipher, tag = fields(record, "Key", "IV", "AAD", "CT", "Tag")
            if "FAIL" in record:
                assert_rejected(host, "gcm", key, Message(cipher, nonce, ad), tag)
                forgeries += 1
            else:
                message = Message(*fields(record, "PT"), nonce, ad, len(tag))
                assert_round_trip(host, "gcm", key, message, cipher, tag)
    assert forgeries


@sampled(50)
def test_cbc_monte_carlo(host, outside_data, stride):
    found = read_rsp((outside_data / f"vectors/aesavs/CBCMCT{key_bits(host)}.rsp").read_text())
    assert len(found) == 200
    for record in found[::stride]:
        key, iv, *texts = fields(record, "KEY", "IV", "PLAINTEXT", "CIPHERTEXT")
        given, expected = texts if record["section"] == "ENCRYPT" else texts[::-1]
        function, out = host.address(f"cbc_{record['section'].lower()}"), host.buffer(16)
        succeed(host, "harness_monte_carlo", function, keyed(host, key), *map(host.buffer, (iv, given)), out)
        assert out.read() == expected


def wycheproof(outside_data, name, machine):
    groups = json.loads((outside_data / f"vectors/wycheproof/aes_{name}_test.json").read_text())["testGroups"]
    cases = [case for group in groups if group["keySize"] == key_bits(machine) for case in group["tests"]]
    assert {case["result"] for case in cases} == {"valid", "invalid"}
    return cases


def test_wycheproof_gcm(host, outside_data):
    for case in wycheproof(outside_data, "gcm", host):
        key, nonce, ad, plain, cipher, tag = fields(case, "key", "iv", "aad", "msg", "ct", "tag")
        if case["result"] == "valid":
            assert_round_trip(host, "gcm", key, Message(plain, nonce, ad, len(tag)), cipher, tag)
        else:
            refusal = {} if nonce else {"code": ERR_LENGTH}
            assert_rejected(host, "gcm", key, Message(cipher, nonce, ad), tag, **refusal)


def test_wycheproof_cmac(host, outside_data):
    for case in wycheproof(outside_data, "cmac", host):
        key, text, tag = fields(case, "key", "msg", "tag")
        if case["result"] == "valid":
            assert_round_trip(host, "cmac", key, Message(text, tag_bytes=len(tag)), b"", tag)
        else:
            assert_rejected(host, "cmac", key, Message(text), tag)


def test_wycheproof_cbc(host, outside_data):
    """The library does not pad, so the invalid cases are those that decrypt to a wrong padding."""
    for case in wycheproof(outside_data, "cbc_pkcs5", host):
        key, iv, plain, cipher = fields(case, "key", "iv", "msg", "ct")
        missing = 16 - len(plain) % 16
        padded = plain + bytes([missing]) * missing
        if case["result"] == "valid":
            assert_round_trip(host, "cbc", key, Message(padded, iv), cipher, b"")
        else:
            job = plan(host, keyed(host, key), "cbc", Message(cipher, iv), b"")
            assert job.run() == 0
            assert job.out.read() != padded
