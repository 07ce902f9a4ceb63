"""Firmware around a generated folder, linked as a user would."""

import sys

from tests.extras.tools import run

ARM = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb"
RISCV = "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32"
ZIG_ARM = (
    f"{sys.executable} -m ziglang cc -target thumb-freestanding-eabi -mcpu=cortex_m4 -fno-sanitize=all -g"
)
BARE = "-ffreestanding -nostdlib -Wl,-e,main"
SMALL = "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections"

_PRELUDE = """
#include "aesgen.h"
static int rng(void *state, unsigned char *out, size_t len)
{ while (len--) *out++ = *(volatile unsigned char *)0x40000000; return state != 0; }
"""
_LIBC = """
#include <stddef.h>
void *memcpy(void *to, const void *from, size_t len)
{ while (len--) ((volatile char *)to)[len] = ((const char *)from)[len]; return to; }
void *memset(void *to, int byte, size_t len) { while (len--) ((volatile char *)to)[len] = byte; return to; }
"""
CIRCUIT = "aesgen_word in[16], out[16]; int main(void) { return aesgen_circuit(out, in, rng, 0); }"
CIPHER = """
aesgen_ctx ctx; uint8_t key[16], text[64]; volatile size_t len = 64;
int main(void) { return aesgen_init(&ctx, key, 16, rng, 0) || aesgen_encrypt(&ctx, text, text, len); }
"""


def link(folder, work, command, main=CIRCUIT):
    (work / "main.c").write_text(_PRELUDE + main)
    (work / "libc.c").write_text(_LIBC)
    files = ["main.c", *sorted(folder.glob("*.[cS]"))]
    if "-nostdlib" in command and "gcc" in command:
        run(*command.split(), "-fno-lto", "-c", "libc.c", cwd=work)
        files.append("libc.o")
    run(*command.split(), f"-I{folder}", *files, "-o", "firmware.elf", cwd=work)
    return work / "firmware.elf"
