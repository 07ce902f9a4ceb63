"""Welch's t-test between the fixed and the random group, from sums that stream in batches.

The method is that of Schneider and Moradi, "Leakage Assessment Methodology" (CHES 2015).
"""

from statistics import NormalDist
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from aesgen.verify.leak.replay import Samples

Floats = NDArray[np.float64]

FALSE_ALARM = 1e-3  # the chance that any point of sound code passes the threshold on one set of traces
_CUSTOMARY = 4.5
_LEAST_VARIANCE = 1e-12  # keeps t finite where both groups are constant


def threshold(tests: int) -> float:
    """The customary 4.5 would be passed by chance at 7 points in a million, so it rises with their number."""
    return max(_CUSTOMARY, -NormalDist().inv_cdf(FALSE_ALARM / (2 * max(tests, 1))))


class Statistic(Protocol):
    def add(self, first: int, samples: Samples) -> None:
        """A batch arrives in order, as runs of probes, each with the position of its first."""

    def t(self) -> Floats:
        """One for each test."""

    def probes(self, test: int) -> tuple[int, ...]:
        """The positions of the probes that a test is about."""

    def by_probe(self, t: Floats) -> Floats:
        """For each probe, the t of its own test, or the largest size among those of its pairs."""


def _welch(mean: Floats, mean_square: Floats, count: int) -> Floats:
    """The first axis is the group, and each has `count` traces."""
    variance = np.maximum(mean_square - mean**2, 0).sum(axis=0) / (count - 1)
    t: Floats = (mean[0] - mean[1]) / np.sqrt(np.maximum(variance, _LEAST_VARIANCE))
    return t


class FirstOrder:
    """Tests the mean of each probe."""

    def __init__(self, probes: int) -> None:
        self._sums, self._squares = np.zeros((2, probes, 2))
        self._count = 0

    def add(self, first: int, samples: Samples) -> None:
        if first == 0:
            self._count += samples.shape[2]
        floats = samples.astype(np.float32)  # exact, given the size of a batch
        self._sums[first : first + len(samples)] += np.vecdot(floats, np.ones(samples.shape[2], np.float32))
        self._squares[first : first + len(samples)] += np.vecdot(floats, floats)

    def t(self) -> Floats:
        return _welch(self._sums.T / self._count, self._squares.T / self._count, self._count)

    def probes(self, test: int) -> tuple[int, ...]:
        return (test,)

    def by_probe(self, t: Floats) -> Floats:
        return t


class SecondOrder:
    """Tests the mean of the centred product of each pair of probes, and of each probe with itself."""

    def __init__(self, probes: int) -> None:
        self._pairs = np.triu_indices(probes)
        self._x = np.zeros((2, probes, 1))
        self._xy, self._xxy, self._xxyy = np.zeros((3, 2, probes, probes))
        self._batch: list[Samples] = []
        self._count = 0

    def add(self, first: int, samples: Samples) -> None:
        self._batch.append(samples)
        if first + len(samples) < self._x.shape[1]:
            return
        batch, self._batch = np.concatenate(self._batch), []
        self._count += batch.shape[2]
        for group in range(2):
            x = batch[:, group].astype(np.float64)
            xx = x * x
            self._x[group] += x.sum(axis=1, keepdims=True)
            self._xy[group] += x @ x.T
            self._xxy[group] += xx @ x.T
            self._xxyy[group] += xx @ xx.T

    def t(self) -> Floats:
        (i, j), count = self._pairs, self._count
        x, y = self._x[:, i, 0] / count, self._x[:, j, 0] / count
        xy, xx, yy = (self._xy[:, a, b] / count for a, b in ((i, j), (i, i), (j, j)))
        xxy, xyy, xxyy = self._xxy[:, i, j] / count, self._xxy[:, j, i] / count, self._xxyy[:, i, j] / count
        # The mean of ((X - x)(Y - y))^2, expanded in raw moments.
        square = xxyy - 2 * (y * xxy + x * xyy) + y * y * xx + x * x * yy + 4 * x * y * xy - 3 * (x * y) ** 2
        return _welch(xy - x * y, square, count)

    def probes(self, test: int) -> tuple[int, ...]:
        return int(self._pairs[0][test]), int(self._pairs[1][test])

    def by_probe(self, t: Floats) -> Floats:
        largest = np.zeros(self._x.shape[1])
        for side in self._pairs:
            np.maximum.at(largest, side, np.abs(t))
        return largest
