"""The streaming statistics against their textbook forms."""

from math import erfc, sqrt

import numpy as np
import pytest

from aesgen.verify.leak.statistics import FALSE_ALARM, FirstOrder, SecondOrder, threshold


def naive_t(fixed, random):
    spread = fixed.var(ddof=1) / len(fixed) + random.var(ddof=1) / len(random)
    return (fixed.mean() - random.mean()) / sqrt(spread)


def streamed(kind, samples):
    statistic = kind(len(samples))
    for start, stop in ((0, 2048), (2048, 2049), (2049, samples.shape[2])):
        for first in range(0, len(samples), 4):
            statistic.add(first, samples[first : first + 4, :, start:stop])
    return statistic


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    samples = rng.binomial(64, 0.5, (7, 2, 3000)).astype(np.uint8)
    samples[1, 0] += 1  # differs in its mean
    samples[3, 0] = samples[2, 0]  # differs only jointly
    samples[5] = 64 - rng.integers(0, 2, (2, 3000))  # large, with a small variance
    return samples


def test_first_order(samples):
    t = streamed(FirstOrder, samples).t()
    assert t == pytest.approx([naive_t(*probe.astype(float)) for probe in samples])
    assert np.flatnonzero(np.abs(t) > 4.5).tolist() == [1]


def test_second_order(samples):
    statistic = streamed(SecondOrder, samples)
    centred, t = samples - samples.mean(axis=2, keepdims=True), statistic.t()
    pairs = [statistic.probes(test) for test in range(len(t))]
    assert sorted(pairs) == [(i, j) for i in range(7) for j in range(i, 7)]
    assert t == pytest.approx([naive_t(*centred[i] * centred[j]) for i, j in pairs], abs=1e-3)
    assert [pairs[test] for test in np.flatnonzero(np.abs(t) > 4.5)] == [(2, 3)]
    assert np.flatnonzero(statistic.by_probe(t) > 4.5).tolist() == [2, 3]


def test_constant_samples_give_a_finite_t():
    samples = np.full((2, 2, 3000), 7, np.uint8)
    samples[1, 1] = 8
    same, different = streamed(FirstOrder, samples).t()
    assert same == 0 and -1e9 < different < -1000
    assert not streamed(SecondOrder, samples).t().any()


def test_the_threshold_rises_with_the_number_of_points():
    assert threshold(1) == 4.5
    assert 500_000 * erfc(threshold(500_000) / sqrt(2)) == pytest.approx(FALSE_ALARM)
