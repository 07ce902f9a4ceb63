"""Measures the rows of docs/performance.md, and prints them.

python tools/figures.py [TARGET...]
"""

import sys
import tempfile

import aesgen

VALUE, SIZE = {"leakage": "value"}, {"optimize": "size", "encrypt_only": True}
ALL_MODES = {"modes": "ctr,ccm,gcm"}
CASES = [
    *(("cortex-m4", order, {}) for order in range(4)),
    *(("cortex-m4", order, VALUE) for order in (1, 2, 3)),
    ("cortex-m4", 1, {"gadget": "two-bit", **VALUE}),
    *(("cortex-m4", order, SIZE) for order in (1, 15)),
    ("cortex-m4", 0, {"layout": "t-table"}),
    *(("cortex-m0", order, {}) for order in (0, 1)),
    ("cortex-m0", 1, {"optimize": "size"}),
    ("cortex-m0", 0, {"layout": "sbox-table"}),
    *(("rv32i", order, {}) for order in (0, 1)),
    *(("rv32i", order, VALUE) for order in (2, 3)),
    *((target, 1, {}) for target in ("vexriscv", "rv32e", "rv32-zbkb", "rv64i")),
    *((target, order, {}) for target in ("ssse3", "avx2", "c64") for order in (0, 1)),
    *(("ssse3", order, {}) for order in (2, 3)),
    *(
        ("ssse3", order, {"layout": "bytesliced", "sbox": sbox, "encrypt_only": True})
        for sbox in ("tower", "addition-chain", "normal-basis")
        for order in (1, 2, 3)
    ),
    *(("cortex-m4", order, ALL_MODES) for order in (0, 1)),
    ("cortex-m4", 1, {"modes": "ctr,cbc", "with_": "drbg"}),
    *(("cortex-m4", order, {"cipher": "aegis128l"}) for order in (0, 1)),
    *((target, 0, {"cipher": "aegis128l"}) for target in ("rv32i", "ssse3")),
    ("avx2", 0, {"cipher": "aegis128x2"}),
]


def main() -> None:
    for target, order, options in CASES:
        if sys.argv[1:] and target not in sys.argv[1:]:
            continue
        with tempfile.TemporaryDirectory() as folder:
            aesgen.generate(target=target, order=order, **{"modes": "none", **options}).write(folder)
            report = aesgen.bench(folder)
        print(f"{target}, order {order}, {options}: {report.unit}")
        print(f"  flash {report.flash_bytes}, context {report.context_bytes}, stack {report.stack_bytes}")
        for name, figure in report.figures.items():
            real = "".join(f"; with {source} {cost:.5g}" for source, cost in figure.with_generator.items())
            randomness = f"{figure.random_bytes:g} random bytes"
            print(f"  {name}: {figure.cost or 0:.7g} a {figure.per}, {randomness}{real}", flush=True)


if __name__ == "__main__":
    main()
