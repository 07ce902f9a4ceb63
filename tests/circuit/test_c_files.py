"""In C, a signature, a pointer, an array's size, a #define and a const mean what C says."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from aesgen.circuit import Circuit
from aesgen.errors import AesgenError, AesgenNote, AesgenWarning
from tests.circuit.circuits import table
from tests.circuit.test_formats import SAVED_AS, truth
from tests.circuit.test_netlist_files import AND, FAULTS, NAND, XOR
from tests.verify.folders import require_compiler

pytestmark = pytest.mark.filterwarnings("error")


def mix(a, b, c):
    a ^= b & c
    b ^= a | c
    return a, b, c ^ a & b


TOFFOLI = truth(lambda a, b, c: (a ^ b & c, b, c))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("inplace-letters.c", truth(mix)),
        ("output-reused.c", [0, 3, 3, 2]),
        ("define-constant.c", NAND),
        ("unused-top-input.c", truth(lambda a, b, c, d: (b ^ c, b & d), 4)),
        ("gate-calls.c", truth(lambda a, b, c: (a ^ b & c, b))),
        ("struct-member.c", TOFFOLI),
    ],
)
def test_small_files(name, values):
    assert table(Circuit.load(FAULTS / name)) == values


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("lane-mask.c", "line 3: a constant of 8 ones is not the same in every lane of 32"),
        ("word-rotation.c", "line 3: the shift '>>' moves bits between lanes: write it as a word-level func"),
    ],
)
def test_small_files_that_are_no_circuits(name, cause):
    with pytest.raises(AesgenError, match=cause):
        Circuit.load(FAULTS / name)


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "circuits.md").read_text("utf-8")
    step = Circuit.parse(re.search(r"```c\n(.*?)```", page, re.S)[1])
    assert step.inputs == ("s_0", "s_1", "s_2", "k_0", "k_1")
    assert table(step) == truth(lambda a, b, c, _, k: (~(a ^ b & k), b, c, ~(a ^ b & k) | c), 5)


def test_the_order_of_the_first_release_stays_with_a_note():
    text = (FAULTS / "parameter-order.c").read_text()
    with pytest.warns(AesgenNote, match="inputs come in the order a b sel, which is not the signature's"):
        assert Circuit.parse(text).inputs == ("a", "b", "sel")
    assert Circuit.parse("// INPUTS sel b a\n" + text).inputs == ("sel", "b", "a")
    with pytest.warns(AesgenNote, match="outputs come in the order z y"):
        assert Circuit.parse("void f(T *y, T *z, T a, T b) { *z = a ^ b; *y = a & b; }").outputs == ("z", "y")


HEADER = r"""/* Déjà vu */
#ifndef BOXES_H
#define BOXES_H
#include <cstdint>
namespace boxes::small {
static const std::uint32_t ONES = ~0u, LOW = 0xff;

template <typename T> FORCE_INLINE void first(T& c, T& b, T& a)
{
    c ^= b & a; T t = c | a;
    b ^= t;
    a ^= c & b;
}
inline uint32_t rotated(uint32_t x) { for (int i = 0; i < 3; i++) x = x << 1 | (x & LOW) >> 31; return x; }
static uint32_t both(uint32_t a, uint32_t b) { a &= b; return a; }
uint32_t __attribute__((const)) not_both(uint32_t q, uint32_t p) { return both(q, p) ^ ONES; }
}
#endif
"""


@pytest.mark.parametrize("saving", SAVED_AS)
def test_a_header_of_several_functions(saving, tmp_path):
    (tmp_path / "boxes.h").write_bytes(SAVED_AS[saving](HEADER))
    first = Circuit.load(tmp_path / "boxes.h", top="first")
    assert (table(first), first.inputs, first.outputs) == (
        truth(mix),
        ("c", "b", "a"),
        ("c_out", "b_out", "a_out"),
    )
    assert table(Circuit.load(tmp_path / "boxes.h", top="not_both")) == NAND
    with pytest.raises(AesgenError, match="Name one of 'first', 'rotated', 'not_both' with --top"):
        Circuit.load(tmp_path / "boxes.h")


def function(body, signature="uint32_t f(uint32_t a, uint32_t b)"):
    return f"{signature}\n{{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        # Constants
        (function("return (a & b) ^ 0xff;", "uint8_t f(uint8_t a, uint8_t b)"), NAND),
        ("typedef unsigned short w;\n" + function("return a & b ^ 65535;", "w f(w a, w b)"), NAND),
        (function("return a & b ^ (word)-1;", "word f(word a, word b)"), NAND),
        (function("return a & b ^ UINT64_MAX ^ ~UINT64_C(0) ^ ~0ull;", "u64 f(u64 a, u64 b)"), NAND),
        (function("const uint32_t ones = ~0u; return ~(uint32_t)0 & a & b ^ ones;"), NAND),
        ("const int ONES = -1;\ny = a & b ^ ONES;", NAND),
        (function("T *unused; return a & b ^ 0xff;", "uchar f(uchar a, uchar b)"), NAND),
        # Macros
        ("#define XOR(p, q) ((p) & (q))\n#define F XOR\ny = F(a,\nb);", AND),
        ("#define T(n) x##n\n#define x0 x0\ny = T(0) & T(1);", AND),
        ("#define A\n#ifdef A\n#if 0\n#if B\n#endif\ny = a;\n#else\ny = a & b;\n#endif\n#endif", AND),
        ('#ifdef __cplusplus\nextern "C" {\n#endif\n' + function("return a ^ b;"), XOR),
        (
            "#define N 3\n#define W(s) (s)[N - 2]\n"
            + function("*y = W(x) & x[0];", "void f(T *y, T x[N-1])"),
            AND,
        ),
        (
            "#define BOX(a, b, c) do { \\\n t = b & c; \\\n (a) ^= t; \\\n} while (0)",
            [value & 1 for value in TOFFOLI],
        ),
        ("#define N 2\n#if N * 2 + 1 == 5 && !(N & 1)\ny = a & b;\n#else\ny = a;\n#endif", AND),
        ("#define N 2\n#if N < 2\ny = a;\n#elif N <= 2\ny = a & b;\n#elif M\n#else\ny = b;\n#endif", AND),
        ("#define A\n#if defined(B) || defined A\ny = a & b;\n#endif", AND),
        ("#undef FAST\n#if FAST || defined(__cplusplus)\ny = a;\n#else\ny = a & b;\n#endif", AND),
        ("#if !defined(N)\n#define N 1 << 3\n#endif\n#if N | 0 == 1\ny = a & b;\n#endif", AND),
        ("// a / \\\n// b\ny = a ^ b;", XOR),
        ('#include "box.h"\n#undef FAST\n#ifndef FAST\ny = a & b;\n#endif', AND),
        ("#include <stdint.h>\n#ifndef N\n#define N 1\n#endif\n#if N\ny = a & b;\n#endif", AND),
        # Parameters
        (function("return a & b;", "T f(T a, T b, const T spare[1])"), AND * 2),
        (function("x[0] ^= x[1] & x[2];", "void f(T x[static 3])"), TOFFOLI),
        (function("x[0] ^= x[1] & x[2];", "void f(hidden_array x)"), TOFFOLI),
        (function("x[1] = x[0];", "void f(T x[2])"), [0, 3, 0, 3]),
        (function("*a ^= b; b = *a;", "void f(T *const a, T b)"), XOR),
        (
            function("y[0] = x[0][1] & x[1][0];", "void f(T *y, T x[2][2])"),
            truth(lambda a, b, c, d: [b & c], 4),
        ),
        (function("y[1] = a; y[0] = y[1] & b;", "void f(T *y, T a, T b)"), [0, 2, 0, 3]),
        ("typedef struct { T z, w[2], v; } S;\n" + function("(*s).z ^= s->w[0];", "void f(S *s)"), XOR * 2),
        (function("s.a ^= s.b; return s.a;", "T f(S s)"), XOR),
        ("// INPUTS s->b k\n// OUTPUTS s.a\n" + function("s->a = s->b & k;", "void f(S *s)"), AND),
        ("// INPUTS a b\n// OUTPUTS y\n" + function("let y = a & b;", "fn f(a: u32, b: u32) -> u32"), AND),
        (function("S0 = U0 & U1;", "void f(void)"), AND),
        # Blocks and calls
        (function("uint32_t t = a; { uint32_t t = b; t = ~t; } return t & b; return a;"), AND),
        (function("uint32_t t[3] = {a, b}; t[2] ^= t[0], t[2] &= t[1]; return t[2];"), AND),
        (function("return NOR3(NOT1(a), not(b), _mm_xor_si128(a, b));"), AND),
        (
            "void add(T *p, const T *q) { T a = q[0] & q[1]; *p ^= a; }\n"
            + function("add(&x[0], x + 1);", "void f(T x[3])"),
            TOFFOLI,
        ),
        ("void flip(T &p) { p = ~p; }\ny = a & b;\nflip(y);", NAND),
        (function("return _mm_andnot_si128(a, b);"), [0, 0, 1, 0]),
        ("#define ADD(p, q) ((p) ^= (q))\n" + function("ADD(a, b); (a) = a; return a;"), XOR),
        # Variables outside the function
        ("T x[3], y[1];\n" + function("y[0] = x[0] & x[1];", "void f(void)"), AND * 2),
        ("// INPUTS a ON\nenum { ON };\ny = a & ON;", AND),
        # Excerpts
        ("s8 = a; u8 = b;\ny = (s8) & (u8);", AND),
        ("// OUTPUTS y[1]\nT x[3], y[2];\ny[1] = x[1] & x[2];", truth(lambda a, b, c: [b & c])),
        ("// INPUTS x0 x1\nconst T x0, x1;\ny = x0 & x1;", AND),
        ("const T *x;\ny = x[0] & x[1];", AND),
        ("#define N 2\ny = x[(N + 1) % 3] & x[N / 2];", AND),
        ("y0 = a & b;\nconst T y1 = ~0;", [2, 2, 2, 3]),
        ("#define FLIP a = ~a;\nFLIP\ny = a & b;", [0, 0, 1, 0]),
        ("const T NONE = 0, ALL = ~NONE;\n" + function("return a & b ^ ALL;"), NAND),
        ("uint32_t x[3], y[1];\ny[0] = x[1] & x[2];", truth(lambda a, b, c: [b & c])),
        ("*sum = a ^ b;\n*any = *sum | (a & b);", [0, 3, 3, 2]),
    ],
    ids=lambda _: "",
)
def test_what_c_says(text, values):
    assert table(Circuit.parse(text)) == values


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("sum = a ^ b;\nany = sum | (a & b);", "'sum' is used again, so it is no output"),
        ("y = x[1] & x[2];", r"'x\[0\]' is never used, so it is no input"),
        (function("return a ^ b ^ 1;"), "line 3 takes words as true or false"),
        (function("return a && !b;"), "line 3 takes words as true or false"),
        (function("bool t = a ^ b; return t & a;"), "line 3 takes words as true or false"),
        (function("sum = a ^ b; return sum | a;"), "'sum' is used again, so it is no output"),
        (function("*x0 ^= *x1;", "void f(T *x0, T *x1)"), "the outputs are what the function writes, x0;"),
        (function("return a & b;", "T f(T a, T b, T c)"), "'c' is never used, but the signature makes it an"),
        (function("t[0] = a; *y = ~t[0];", "void f(T *y, T *t, T a)"), r"writes, y t\[0\];"),
    ],
)
def test_what_may_surprise_has_a_note(text, note):
    with pytest.warns(AesgenNote, match=note):
        Circuit.parse(text)


def test_a_complement_is_no_not_on_a_bool():
    with pytest.warns(AesgenWarning, match="the ~ on line 3 is read as NOT, but in C a bool"):
        Circuit.parse(function("bool t = ~a; return t & b;", "bool f(bool a, bool b)"))


ALIASES = "#define U0 q[1]\n#define U1 (q[0])\n"
BUT_NOT = [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        (function("return a & ~b;", "uint8_t f(int a, int b)"), "the lowest 8 lanes"),
        (
            "struct S { int a : 4, b; };\n" + function("return s.a & ~s.b;", "int f(struct S s)"),
            "lowest 4 lanes",
        ),
        (function("char t = a & ~b; return t;"), "line 3 has a type of 8 bits"),
        (function("y[1] = x[1] & ~x[2];", "void f(T *y, const T *x)"), r"the inputs x\[1\] x\[2\] and"),
        ("extern T a;\n" + function("return a & ~b;", "T f(T b)"), "the inputs a b and the outputs result"),
        (function("*y = U[0] & ~U[1];", "void f(T *y)"), "those in use"),
        (function("S0 = U0 & ~U1;", "void f(T U1, T U0)"), "those in use"),
        (function("T y = a & ~b;", "void f(T a, T b)"), "those in use"),
        (function("return a & ~b;", "T f(void *context, T a, T b)"), "those in use"),
        (function("y[0] = x[0] & ~x[1];", "void f(int[] y, int[] x)"), "cannot read the signature"),
        (function("y = a & ~b;", "SBOX(first)"), "cannot read the signature"),
        (function("T result = a & ~b; return result;", "T f(T b, T a)"), "in the order a b"),
        (function("return a & ~result;", "T f(T result, T a)"), "in the order a result"),
        (ALIASES + function("return U0 & ~U1;", "T f(T q[2])"), r"in the order q\[1\] q\[0\]"),
        (function("y = a & ~b;", "void f(T a, T b, T y)"), "those in use"),
        (function("y = x0 & ~x1;", "int main(int argc, char **argv)"), "those in use"),
        (function("y[1] = x[1] & ~x[2];", "void f(T y[2], T x[3])"), "those in use"),
        (function("y[0] = a & ~b;", "void f(T y[32], T a, T b)"), r"the outputs y\[0\];"),
        ("// bit-order: lsb0\n" + function("y[0] = a & ~b;", "void f(T y[2], T a, T b)"), "those in use"),
        ("// bit-order: lsb0\n" + function("return a & ~b;", "T f(T b, T a)"), "in the order a b"),
        ("y = a & (b ^ 0xff);", "words are read as 8 bits"),
        ("t = 0;\nt = t | a; y = t & (b ^ 0xff);", "words are read as 8 bits"),
        ("const uint32_t x[2];\ny = x[0] & ~x[1];", "nothing but const variables"),
        ("const T x0, x1;\ny = x0 & ~x1;", "the inputs: .*x0.*x1"),
        ("extern const T x[2];\n" + function("y = x[0] & ~x[1];", "void f(void)"), "nothing but const"),
        ("t = a & ~b; // on \\\nt = a;\ny = t;", "so line 2 is part of it"),
        ('#include "box.h"\n#ifndef SLOW\ny = a & ~b;\n#endif', "header of line 1 did not define 'SLOW'"),
        (function("return a & (b ^ 0xffff);", "word f(word a, word b)"), "words are read as 16 bits"),
        ("T y[2];\ny[0] = a & ~b;", r"'y\[1\]' is never written, so it is no output"),
        ("int x[3], y[2];\ny[1] = x[1] & ~x[2];", "never used, so it is no input"),
        ("#ifndef BOX_H\n" + function("return a & ~b;"), "line 1 has no #endif"),
        (ALIASES + "y = U0 & ~U1;", r"in the order q\[1\] q\[0\]"),
    ],
    ids=lambda _: "",
)
def test_what_the_first_release_read_rightly_is_the_same_circuit(text, remark):
    with pytest.warns(AesgenWarning, match=remark):
        assert table(Circuit.parse(text)) == BUT_NOT


def test_a_list_of_ports_belongs_to_its_own_function():
    first = "// INPUTS a b\n// OUTPUTS y\n" + function("*y = a & ~b;", "void f(T b, T a, T *y)")
    second = function("*y = a; *z = ~b;", "void g(T b, T a, T *y, T *z)")
    assert table(Circuit.parse(first + second, top="f")) == BUT_NOT
    with pytest.warns(AesgenNote, match="of another function, not those of 'g'"):
        g = Circuit.parse(first + second, top="g")
    assert (g.inputs, g.outputs) == (("b", "a"), ("y", "z"))
    assert Circuit.parse(f"{first}// INPUTS a b\n// OUTPUTS z\n{second}", top="g").outputs == ("z",)
    assert Circuit.parse(f"// INPUTS b a\n#if 0\n// OUTPUTS y\n#endif\n{second}").outputs == ("y", "z")
    helped = "// INPUTS b a\nT no(T p) { return ~p; }\n" + function("return b & no(a);")
    assert table(Circuit.parse(helped)) == BUT_NOT


def test_a_string_is_neither_code_nor_comment():
    main = """int main(void) { printf("%d // \\" }", f(1, '{')); } // a " mark"""
    assert table(Circuit.parse(function("return a ^ b;") + main, top="f")) == XOR


def random_function(name, rng):
    words = ["x[0]", "x[1]", "x[2]", "*x", "*p", "s->u", "s->v[0]", "s->v[1]", "a"]

    def value(depth):
        if not depth:
            return rng.choice([*words, *words, "ONES", "0"])
        form = rng.choice(["{} ^ {}", "{} & {}", "({} | {})", "~({}) | {}", "CLEAR({}, {})", "nor({}, {})"])
        return form.format(value(depth - 1), value(rng.randrange(depth)))

    forms = ["{} = {};", "{} ^= {};", "{} |= {};", "add(&{}, {});", "{{ uint32_t t = {1}; {0} &= ~t; }}"]
    body = [rng.choice(forms).format(rng.choice(words), value(2)) for _ in range(8)]
    body = ["*p ^= x[0] & s->u; s->u ^= s->v[0]; s->v[1] ^= a; x[1] ^= *p;", *body, f"return {value(1)};"]
    return function("\n".join(body), f"uint32_t {name}(uint32_t x[3], uint32_t *p, S *s, uint32_t a)")


def test_against_a_c_compiler(tmp_path):
    require_compiler("cc")
    rng, names = random.Random(1), [f"f{number}" for number in range(20)]
    text = """#include <stdint.h>
        #define ONES 0xffffffffu
        #define CLEAR(a, b) a & ~(b)
        typedef struct { uint32_t u, v[2]; } S;
        static uint32_t nor(uint32_t a, uint32_t b) { a |= b; return ~a; }
        static void add(uint32_t *to, uint32_t a) { to[0] ^= a; }
    """ + "".join(random_function(name, rng) for name in names)
    words = [rng.getrandbits(32) for _ in range(8)]
    call = "{{ uint32_t x[3] = {{{1}, {2}, {3}}}, p = {4}; S s = {{{5}, {{{6}, {7}}}}}; "
    call += 'uint32_t r = {0}(x, &p, &s, {8}); printf("%u %u %u %u %u %u %u %u\\n", '
    call += "x[0], x[1], x[2], p, s.u, s.v[0], s.v[1], r); }}"
    main = "".join(call.format(name, *words) for name in names)
    (tmp_path / "all.c").write_text(f"{text}#include <stdio.h>\nint main(void) {{ {main} }}")
    lines = subprocess.check_output("cc -w all.c -o all && ./all", shell=True, cwd=tmp_path).splitlines()
    for name, line in zip(names, lines, strict=True):
        assert Circuit.parse(text, top=name).simulate(words, 32) == list(map(int, line.split())), name


DOUBLING_MACROS = "".join(f"#define M{k + 1} {f'M{k} ' * 200}\n" for k in range(9))
DOUBLING_CALLS = "".join(f"void g{k + 1}() {{ g{k}(); g{k}(); }}\n" for k in range(60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a ^= b & c;\nb ^= a | c;\nc ^= a & b;", "'a' changes in place and is then used"),
        (function("return a ^ b ^ ONES;"), "'ONES' is no parameter, and has no value: #define it"),
        (function("carry = a & b; return XOR(a, b);"), "'carry' is no parameter, and its value is never"),
        (function("uint32_t t; return a ^ t;"), "'t' is used but never driven"),
        (function("uint32_t y = XOR(a, b);"), "returns nothing, and writes through no pointer"),
        (function("*y = x[0] & x[2];", "void f(T *y, const T *x)"), "'x[1]' is never used"),
        (function("y[0] = NOT(a);", "void f(T y[2], T a)"), "'y[1]' is never written"),
        (function("return a ^ b ^ all_ones;"), "'all_ones' is no parameter"),
        (function("*y = NOT(a);", "void f(T *y, T *z, T a)"), "'z' is neither read nor written"),
        (function("*y = x[2];", "void f(T *y, T x[2])"), "'x[2]' lies beyond its array of 2"),
        (function("*y = x[i];", "void f(T *y, T *x)"), "made of numbers, not 'i'"),
        (function("x[0] ^= x[1];", "void f(const T *x)"), "'x[0]' is const"),
        (function("*y = x;", "void f(T *y, T *x)"), "a pointer to 'x' is used as a word"),
        (function("T *p = x; *y = *p;", "void f(T *y, T *x)"), "another name for a variable"),
        (function("S t = *x; t.a ^= t.b; *y = t;", "void f(S *y, S *x)"), "also used as one word"),
        (
            "struct S { T a, b; };\n" + function("*y = *x;", "void f(struct S *y, struct S *x)"),
            "more than one",
        ),
        ("typedef union { T a, b; } U;\n" + function("u->a ^= u->b;", "void f(U *u)"), "in a union"),
        (function("y = NOT(a);", "void f(array<T, 4> &a)"), "cannot read the signature"),
        ("T k;\n" + function("T dead = a & b; return a ^ b ^ k;"), "'k' is no parameter"),
        ("T k;\n" + function("return a ^ k;"), "'k' is no parameter"),
        ("T k[3];\n" + function("return a ^ b ^ k[0] ^ k[1];"), "'k[0]' is no parameter"),
        (function("return a ^ b ^ RC0 ^ RC1;"), "'RC0' is no parameter"),
        (function("a ^= b; b &= a;", "void f(T a, T b)"), "'a' changes in place"),
        ("static T ONES = ~0u;\n" + function("y = a ^ ONES;", "void f(void)"), "may be a constant"),
        ("enum { NONE, ONES = -1 };\ny = a ^ ONES;", "'ONES' may be a constant"),
        ("extern const T ONES;\ny = a ^ ONES;", "'ONES' may be a constant"),
        ("uint32_t a, y;\n" + function("y = a ^ 0xff;", "void f(void)"), "8 ones is not the same"),
        ("a <<= 1;\ny = a & b;", "the shift '<<='"),
        ("a += b;\ny = a & b;", "the arithmetic '+='"),
        ("a++;\ny = a & b;", "'++' is not read"),
        ("--a;\ny = a & b;", "'--' is not read"),
        ("if (c)\n  y = a & b;", "only straight-line code"),
        ("while (c)\n{\n  y = a & b;\n}", "only straight-line code"),
        (function("XOR(a, a, b); return a;"), "assign its result"),
        (function("static uint32_t t = 0; t ^= a; return t;"), "keeps its value between calls"),
        (function("return a ^ 0xffffffff;", "u64 f(u64 a)"), "32 ones is not the same in every lane of 64"),
        (function("return a ^ ~0u;", "u64 f(u64 a)"), "32 ones is not the same in every lane of 64"),
        (function("return a & 0xff;", "word f(word a)"), "8 ones is not the same"),
        ("y = (a & 0xff) ^ (b & 0xffff);", "8 ones is not the same in every lane of 32"),
        ("y = (a ^ 0xff) & (b ^ 0xffff);", "8 ones is not the same in every lane of 16"),
        *(
            (function(body, "T f(T a)"), "8 ones is not the same")
            for body in ("T m = 0xff; return a & m;", "return a & ~(0xff);", "return AND(a, 0xff);")
        ),
        ("z = 0;\nm = z ^ 0xff; y = a & m;", "8 ones is not the same"),
        ("t = 0; t |= a & ~0xff; y = t ^ b;", "8 ones is not the same"),
        ("#define LOW (0xff)\ny = a | LOW;", "8 ones is not the same"),
        *(
            (function(f"return a ^ b ^ {name};"), f"'{name}' is no parameter")
            for name in ("K", "rc", "allset", "ALL1", "x0")
        ),
        ("extern const T I0;\n" + function("return a ^ b ^ I0;"), "'I0' may be a constant"),
        ("extern const T x[1];\ny = a ^ x[0];", "'x[0]' may be a constant"),
        (function("t[1] = ~b; *y = a & t[1];", "void f(T *y, T *t, T a, T b)"), "'t[0]' is never written"),
        (function("*t = ~a; *y = *t & a;", "void f(T *y, T *t, T a, T *spare)"), "'spare' is neither"),
        (function("return S[a];"), "use Circuit.from_table"),
        (function("return a;") + "int main(void) { return f(1, 2); }", "than 'main', give --top"),
        ('#undef A\n#include "box.h"\n#ifdef A\ny = a;\n#endif', "line 3: conditional compilation"),
        *(
            (
                f"#include <box.h>\n#ifndef A\n#define A 0\n#endif\n#define B A\n{test}\ny = a;\n#endif",
                "line 6: cond",
            )
            for test in ("#if A", "#if B", "#ifdef A", "#ifndef A")
        ),
        (function("return a ^ (uint8_t)b;"), "a type of 8 bits drops lanes"),
        ("#define MASK 0x55555555\n" + function("return a & MASK;"), "line 4: the constant '0x55555555'"),
        (function("return a & -b;"), "the arithmetic '-'"),
        (function("return ROTL32(a, 7);"), "if it moves bits between lanes"),
        (function("return ANDN(a, b);"), "unknown function 'ANDN': define it"),
        (function("return NOT(a, b);"), "not takes 1 operand(s), not 2"),
        (function("return f(a, b);"), "'f' calls itself"),
        (function("do { a ^= b; } while (a); return a;"), "only straight-line code"),
        ("t = a ^ b;\nif (t) { t = a; }\ny = t;", "only straight-line code"),
        ("y = a ^ b;\nswap(a, y);", "unknown function 'swap'"),
        ("swap(a, b);\ny = a & ~b;", "unknown function 'swap'"),
        ("y = a ^ b;\n" + function("return a;"), "statements outside any function"),
        (function("return a;") * 2, "two functions named 'f'"),
        ("#ifdef FAST\ny = a;\n#endif", "conditional compilation"),
        ("#ifndef FAST\ny = a;\n#else\ny = b;\n#endif", "conditional compilation"),
        ("#define N 1\n#if N == M\ny = a;\n#endif", "line 2: conditional compilation"),
        ("#if 0\n#elif !defined(M)\ny = a;\n#endif", "line 2: conditional compilation"),
        ("#if 0 - 1 > 0u\ny = a;\n#endif", "conditional compilation"),
        ("#if __has_include(<box.h>)\ny = a;\n#endif", "conditional compilation"),
        ("#ifndef GUARD\ny = a ^ b;", "no #endif"),
        (DOUBLING_MACROS + "y = M9;", "the macros expand past the limit"),
        (
            "void g0() { return;" + " ".join([";"] * 5000) + "}\n" + DOUBLING_CALLS,
            "the calls expand past the limit",
        ),
        (function("{" * 3000 + "return a;" + "}" * 3000), "nested too deeply"),
        (function("*y = x[0][0];", "void f(T *y, T x[999999][999999])"), "past the limit of 1,000,000"),
    ],
    ids=lambda _: "",
)
def test_refusals(text, cause, monkeypatch):
    for module in ("macros", "statements"):
        monkeypatch.setattr(f"aesgen.circuit.formats.c.{module}.MAX_EXPANSION", 50_000)
    with pytest.raises(AesgenError) as refusal:
        Circuit.parse(text)
    assert cause in str(refusal.value)
