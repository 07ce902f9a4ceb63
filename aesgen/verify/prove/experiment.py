"""Settling what elimination left, by evaluating it: on every input where that is cheap, or on samples.

Both run many cases at once. A word is a list with one long integer per lane, and one bit of that per case.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import combinations
from math import isqrt
from operator import or_, xor

import numpy as np
from numpy.typing import NDArray

from aesgen.verify.prove.elimination import Row
from aesgen.verify.prove.graph import AND, Kind, Word, cone
from aesgen.verify.prove.lanes import bits_of

Lanes = list[int]

_MOST_VARIABLES = 20
_SAMPLES = 4096
# By Hoeffding's bound, two counts of one distribution lie this far apart with probability under 2 exp(-45).
_SIGNIFICANT = isqrt(45 * _SAMPLES) + 1
_MOST_SUMMED = 6  # rows whose every sum is tried


def enumerate_exactly(rows: list[Row], width: int) -> bool | None:
    """Whether the rows are independent of the secrets, or None if there are too many cases to try."""
    words = cone(word for row in rows for word in row)
    atoms = [word for word in words if not word.operands]
    if len(atoms) > 2 * _MOST_VARIABLES:
        return None
    groups = _independent_groups(_supports(rows, words, atoms, width))
    if any(variables.bit_count() > _MOST_VARIABLES for variables in groups):
        return None
    # The groups share no variable, so one run serves them all. Randoms vary fastest, then secrets.
    size = max((variables.bit_count() for variables in groups), default=0)
    patterns = [_packed(np.arange(1 << size) >> position & 1) for position in range(size)]
    inputs = {atom: [0] * width for atom in atoms}
    shapes = {}
    for variables in groups:
        kinds = {variable: atoms[variable // width].kind for variable in bits_of(variables)}
        order = (Kind.RANDOM, Kind.SECRET, Kind.PUBLIC)
        ranked = [variable for kind in order for variable in kinds if kinds[variable] is kind]
        for variable, pattern in zip(ranked, patterns, strict=False):
            inputs[atoms[variable // width]][variable % width] = pattern
        counts = Counter(kinds.values())
        shapes[variables] = tuple(1 << counts[kind] for kind in reversed(order))
    bits = [bit for lanes in _evaluate(rows, words, inputs.__getitem__, 1 << size) for bit in lanes]
    tables = {(shapes[variables], tuple(bits[k] for k in seen)) for variables, seen in groups.items()}
    return all(_same_for_all_secrets(shape, columns, 1 << size) for shape, columns in tables)


def sampling_finds_leak(rows: list[Row], width: int) -> bool:
    """Whether some parity of the rows clearly differs between fixed secrets. False proves nothing."""
    source = random.Random(0)
    block = (1 << _SAMPLES) - 1

    def draw(atom: Word) -> Lanes:
        if atom.kind is Kind.RANDOM:
            return [source.getrandbits(4 * _SAMPLES) for _ in range(width)]
        if atom.kind is Kind.PUBLIC:
            return [source.getrandbits(1) * ((1 << 4 * _SAMPLES) - 1) for _ in range(width)]
        choices = ((0, 1, source.getrandbits(1), source.getrandbits(1)) for _ in range(width))
        return [sum(bit * block << k * _SAMPLES for k, bit in enumerate(bits)) for bits in choices]

    words = cone(word for row in rows for word in row)
    for parity in _parities(_evaluate(rows, words, draw, 4 * _SAMPLES)):
        counts = [(parity >> k * _SAMPLES & block).bit_count() for k in range(4)]
        if max(counts) - min(counts) >= _SIGNIFICANT:
            return True
    return False


def _parities(rows: list[Lanes]) -> Iterator[int]:
    """Each sum of the rows within a lane, then each sum of a pair of bits from anywhere."""
    for lane in zip(*rows, strict=True):
        for count in range(1, (len(lane) if len(lane) <= _MOST_SUMMED else 1) + 1):
            yield from (reduce(xor, bits) for bits in combinations(lane, count))
    yield from (x ^ y for x, y in combinations({bit for lanes in rows for bit in lanes}, 2))


def _evaluate(rows: list[Row], words: list[Word], inputs: Callable[[Word], Lanes], cases: int) -> list[Lanes]:
    ones = (1 << cases) - 1
    uses = Counter(operand for word in words for operand in word.operands)
    uses.update(word for row in rows for word in row)
    values: dict[Word, Lanes] = {}
    for word in words:
        operands = [values[operand] for operand in word.operands]
        if not operands:
            values[word] = inputs(word)
        elif word.kind is Kind.AFFINE:
            mixed = enumerate(word.lanes.mix(operands[0]))
            values[word] = [bits ^ ones if word.constant >> lane & 1 else bits for lane, bits in mixed]
        elif word.kind is Kind.XOR or word.function is AND:
            values[word] = list(map(xor if word.kind is Kind.XOR else AND.evaluate, *operands))
        else:
            results = map(word.function.evaluate, *(_transposed(lanes, cases) for lanes in operands))
            values[word] = _transposed(list(results), len(operands[0]))
        for operand in word.operands:
            uses[operand] -= 1
            if not uses[operand]:
                del values[operand]
    terms = ([lanes.mix(values[word]) for word, lanes in row.items()] for row in rows)
    return [[reduce(xor, bits) for bits in zip(*row, strict=True)] for row in terms]


def _supports(rows: list[Row], words: list[Word], atoms: list[Word], width: int) -> list[int]:
    """For each lane of each row, the mask of the variables that it may depend on."""
    supports = {atom: [1 << k * width + lane for lane in range(width)] for k, atom in enumerate(atoms)}

    def gathered(lanes: Lanes, sources: int) -> int:
        return reduce(or_, (lanes[lane] for lane in bits_of(sources)), 0)

    for word in words:
        if word.operands:
            lanes = [reduce(or_, lane) for lane in zip(*(supports[x] for x in word.operands), strict=True)]
            if word.kind is Kind.AFFINE:
                lanes = [gathered(lanes, sources) for sources in word.lanes.sources]
            elif word.kind is Kind.NONLINEAR:
                size = word.function.granule
                lanes = [gathered(lanes, (1 << size) - 1 << lane - lane % size) for lane in range(width)]
            supports[word] = lanes
    return [
        reduce(or_, (gathered(supports[word], lanes.sources[lane]) for word, lanes in row.items()))
        for row in rows
        for lane in range(width)
    ]


def _independent_groups(supports: list[int]) -> dict[int, list[int]]:
    """Disjoint masks of variables, each with the positions of the bits that depend on it."""
    groups: dict[int, list[int]] = {}
    for position, variables in enumerate(supports):
        if variables:
            members = [position]
            for other in [other for other in groups if other & variables]:
                variables |= other
                members += groups.pop(other)
            groups[variables] = members
    return groups


def _same_for_all_secrets(shape: tuple[int, ...], columns: tuple[int, ...], cases: int) -> bool:
    outcomes = np.zeros(int(np.prod(shape)), dtype=np.int64)
    for count, column in enumerate(columns, 1):
        outcomes = outcomes << 1 | _unpacked(column, cases)[: len(outcomes)]
        if count % 32 == 0:  # number the outcomes afresh before they overflow
            outcomes = np.unique(outcomes, return_inverse=True)[1]
    distributions = np.sort(outcomes.reshape(shape))
    return bool((distributions == distributions[:, :1]).all())


def _unpacked(bits: int, count: int) -> NDArray[np.uint8]:
    raw = np.frombuffer(bits.to_bytes((count + 7) // 8, "little"), dtype=np.uint8)
    return np.unpackbits(raw, count=count, bitorder="little")


def _packed(bits: NDArray[np.integer]) -> int:
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


def _transposed(vectors: list[int], length: int) -> list[int]:
    return [_packed(column) for column in np.array([_unpacked(bits, length) for bits in vectors]).T]
