"""OpenSSL's constant-time SSSE3 AES-128-CTR, which the times on a host are divided by."""

from pathlib import Path

from aesgen.errors import CannotRun
from aesgen.verify.emulate import Machine
from aesgen.verify.emulate.native import host_features
from aesgen.verify.emulate.workload import Baseline, Call

LIBCRYPTO_NAMES = ("libcrypto.so.4", "libcrypto.so.3", "libcrypto.so.1.1", "libcrypto.so")


def _prepare(machine: Machine, length: int) -> Call:
    if "ssse3" not in host_features():
        raise CannotRun("the ratio to OpenSSL's SSSE3 code needs Linux on an x86 processor")
    if all(machine.call("harness_openssl_load", name.encode() + b"\0") for name in LIBCRYPTO_NAMES):
        raise CannotRun("the ratio to OpenSSL needs libcrypto; install OpenSSL 3")
    return "harness_openssl_ctr", (machine.buffer(length), bytes(length), length)


OPENSSL = Baseline("OpenSSL", Path(__file__).with_name("openssl.c"), _prepare)
