"""What --with adds to a library."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from aesgen.backends.assembly import Assembly, assemble
from aesgen.backends.assembly.isa import ISAS
from aesgen.ciphers.chacha import chacha_program
from aesgen.ir.program import Program
from aesgen.options import Options
from aesgen.pipeline.classes import RESERVED
from aesgen.target import Target

_HOSTS = ("native", "aarch64")
_PROVIDER_MODES = ("ctr", "cbc")
_ONLY_AES = "offers only AES: use aesgen generate with --cipher aes, aes128, aes192 or aes256"


@dataclass(frozen=True)
class Extra:
    """If there is a templates/<name>/api.h, the header includes it, and the claim is about its functions."""

    files: dict[str, str]  # the file's name, in which {} is the prefix -> its template
    # Given the resolved options, the target, and the names of the library's components.
    objection: Callable[[Options, Target, Collection[str]], str | None] = lambda options, target, parts: None
    firmware_files: dict[str, str] = field(default_factory=dict)  # more, for a microcontroller
    left_out: dict[str, str] = field(default_factory=dict)  # as for a Component
    # Unmasked code for an assembly target, given its bits, whether size matters most, and its registers.
    # It has a file of its own, and is no part of any proof.
    program: Callable[[int, bool, int], Program] | None = None

    def files_for(self, target: Target) -> dict[str, str]:
        return self.files | (self.firmware_files if target.is_assembly else {})


def _against_provider(options: Options, target: Target, parts: Collection[str]) -> str | None:
    """A provider that lacked a mode would leave it to OpenSSL's unmasked code, without a word."""
    if "aes" not in parts:
        return _ONLY_AES
    if target.build.machine not in _HOSTS:
        return f"needs a host target such as c64, ssse3 or neon, not {target.name}"
    if options.encrypt_only:
        return "also decrypts: leave out --encrypt-only"
    if options.decrypt_only:
        return "also encrypts: leave out --decrypt-only"
    if not set(_PROVIDER_MODES) <= set(parts):
        return f"offers CTR and CBC: give --modes {','.join(_PROVIDER_MODES)}, with any others"
    return None


def _against_classes(options: Options, target: Target, parts: Collection[str]) -> str | None:
    if options.circuit is not None:
        return "wraps a cipher's context, and a circuit has none: include its C header instead"
    if options.prefix in RESERVED.split():
        return f"cannot name a namespace {options.prefix!r}: choose another --prefix"
    return None


def _against_driver(options: Options, target: Target, parts: Collection[str]) -> str | None:
    if "aes" not in parts:
        return _ONLY_AES
    if options.prefix.lower() in ("mbedtls", "psa"):
        return f"would clash with Mbed TLS's own names under {options.prefix!r}: choose another --prefix"
    return None


EXTRAS = {
    "drbg": Extra(
        {"{}_drbg.c": "drbg/api.c"},
        firmware_files={"{}_chacha.S": "drbg/chacha.S"},
        program=chacha_program,
        left_out=dict.fromkeys(
            ("drbg_init", "drbg_random", "drbg_reseed", "drbg_wipe"), "is part of the random source"
        ),
    ),
    "cmake": Extra(
        {
            "CMakeLists.txt": "cmake/library.cmake",
            "example/CMakeLists.txt": "cmake/example.cmake",
            "example/main.c": "cmake/main.c",
            "example/board.c": "cmake/board.c",
        },
        firmware_files={
            "example/startup.c": "cmake/startup.c",
            "example/link.ld": "cmake/link.ld",
            "example/toolchain.cmake": "cmake/toolchain.cmake",
        },
    ),
    "openssl": Extra({"openssl/{}_provider.c": "openssl/provider.c"}, _against_provider),
    "psa": Extra(
        {
            "psa/{}_psa.h": "psa/driver.h",
            "psa/{}_psa_types.h": "psa/types.h",
            "psa/{}_psa.c": "psa/driver.c",
            "psa/{}_psa.json": "psa/description.json",
            "psa/install.py": "psa/install.py",
        },
        _against_driver,
    ),
    "cpp": Extra({"cpp/{}.hpp": "cpp/wrapper.hpp"}, _against_classes),
}


def assemble_extras(names: Iterable[str], options: Options, target: Target) -> dict[str, Assembly]:
    """For those that have a program, which a template finds as `extra_kernels[name]`."""
    if not target.is_assembly:
        return {}
    # Few bytes are drawn for a short message. A loop costs little there, unless it loses free rotations.
    loops_cheaply = options.optimize == "latency" and not ISAS[target.backend].shifted_operands
    compact = options.optimize == "size" or loops_cheaply
    registers = len(ISAS[target.backend].working)
    programs = {name: EXTRAS[name].program for name in names}
    return {
        name: assemble(
            program(target.word_bits, compact, registers),
            target,
            options.prefix,
            None,
            options.reserve,
            compact,
        )
        for name, program in programs.items()
        if program
    }
