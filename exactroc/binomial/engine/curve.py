"""The ROC curve of a count: the running sum of probabilities, in order of the statistic.

A monotone statistic orders each tail by y. So the work is to merge two sorted lists, and to be
certain wherever an outcome of one comes within rounding of an outcome of the other.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.binomial.engine.statistic import TailStatistic, TwoTails
from exactroc.binomial.engine.truth import CountTruth
from exactroc.core import checks, limits
from exactroc.core.protocols import Curve
from exactroc.core.statistic import TestStatistic
from exactroc.engine.ranking import order_precisely, rank_floats, running_rate
from exactroc.numerics.arrays import Bools, Floats, Ints, in_chunks


@dataclass(frozen=True, kw_only=True)
class _CountCurve(Curve):
    order: Ints  # every y, strongest first
    ends: Ints  # the place in `order` of each point's last outcome
    truths: tuple[CountTruth, CountTruth]

    def log_rates(self) -> tuple[Floats, Floats]:
        def running(truth: CountTruth) -> Floats:
            log_pmf = in_chunks(lambda y: truth.log_pmf(y, len(self.order) - 1), self.order)
            sums = np.logaddexp.accumulate(log_pmf)[self.ends[:-1]]
            return np.asarray(np.r_[-np.inf, np.minimum(sums, 0), 0.0])

        return running(self.truths[0]), running(self.truths[1])


class _Merge:
    """Both tails' outcomes, strongest first. `tied[i]` says that i and i + 1 are equally strong."""

    def __init__(self, lower: TailStatistic | None, upper: TailStatistic | None, n: int) -> None:
        self.tails: tuple[Any, Any] = lower, upper
        self.n = n
        firsts = [int(e.informative_from(np.array([n]))[0]) if e else n + 1 for e in self.tails]
        # Both tails of a Bayes factor hold the outcome at the bottom of its valley.
        self.lower_count = min(n + 1 - firsts[0], firsts[1])
        self.upper_first = firsts[1]
        high = self._estimates(upper, self.upper_first)
        if lower == upper:
            self._pair_up(high[0])
        else:
            self._interleave(self._estimates(lower, n + 1 - self.lower_count), high)

    def _estimates(self, tail: TailStatistic | None, first: int) -> tuple[Floats, Floats]:
        if tail is None or first > self.n:
            return np.zeros(0), np.zeros(0)
        strength, error = tail.estimate_from(first, self.n)
        return np.maximum.accumulate(strength)[::-1], error[::-1]

    def _pair_up(self, strength: Floats) -> None:
        """In a symmetric test, y ties with n − y."""
        count = self.lower_count + len(strength)
        place = np.arange(count)
        self.order: Ints = place >> 1
        self.order[::2] = self.n - self.order[::2]
        self.strength: Floats = np.repeat(strength, 2)[:count]
        self.tied: Bools = place[:-1] & 1 == 0

    def _interleave(self, low: tuple[Floats, Floats], high: tuple[Floats, Floats]) -> None:
        strength, error = np.r_[low[0], high[0]], np.r_[low[1], high[1]]
        rank = np.argsort(-strength, kind="stable")
        is_upper = rank >= self.lower_count
        self.order = np.where(is_upper, self.n + self.lower_count - rank, rank)
        self.strength, error = strength[rank], error[rank]
        infinite = np.isinf(self.strength)
        self.tied = infinite[1:] & infinite[:-1] & (self.strength[1:] == self.strength[:-1])
        with np.errstate(invalid="ignore"):
            close = self.strength[:-1] - self.strength[1:] < error[:-1] + error[1:]
        mixed = close & (is_upper[:-1] != is_upper[1:])
        if not mixed.any():
            return
        padded = np.r_[False, close, False]
        alone = mixed & ~padded[:-2] & ~padded[2:]
        unsettled = self._settle_pairs(np.flatnonzero(alone))
        # What is left is runs of outcomes, each within rounding of the next.
        breaks = np.flatnonzero(~padded)
        left = np.r_[unsettled, np.flatnonzero(mixed & ~alone)]
        runs = np.unique(np.searchsorted(breaks, left, side="right"))
        if np.sum(breaks[runs] - breaks[runs - 1]) > limits.MAX_NEAR_TIES:
            most = limits.MAX_NEAR_TIES
            allowed = f"small enough that at most {most:,} outcomes nearly tie under this test"
            raise ValueError(checks.complaint("n", self.n, allowed))
        for run in runs:
            self._settle_precisely(breaks[run - 1], breaks[run])

    def _settle_pairs(self, places: Ints) -> Ints:
        """Order what symmetry can, and give the places where it cannot."""
        first, second = self.order[places], self.order[places + 1]
        low, high = np.minimum(first, second), np.maximum(first, second)
        sign = self.tails[1].order_by_symmetry(high, self.tails[0], self.n - low, self.n)
        self.order[places] = np.where(sign > 0, high, low)
        self.order[places + 1] = np.where(sign > 0, low, high)
        self.tied[places] = sign == 0
        return np.asarray(places[np.isnan(sign)])

    def _settle_precisely(self, first: int, stop: int) -> None:
        lower, upper = self.tails
        run = self.order[first:stop]
        values = [
            upper.precise(y, self.n) if y >= self.upper_first else lower.precise(self.n - y, self.n)
            for y in run.tolist()
        ]
        places, self.tied[first : stop - 1] = order_precisely(values)
        self.order[first:stop] = run[places]


def _merged_tails(statistic: TwoTails, n: int) -> tuple[Ints, Ints, Floats]:
    merged = _Merge(statistic.lower, statistic.upper, n)
    # Outcomes that no threshold tells apart close the curve with one segment.
    rest = np.arange(merged.lower_count, merged.upper_first)
    ends = np.flatnonzero(np.r_[~merged.tied, True][: len(merged.order)])
    strength = merged.strength[ends]
    if rest.size:
        weakest = statistic.value(rest[:1], np.array([n]))
        ends, strength = np.r_[ends, n], np.r_[strength, np.minimum(weakest, 0)]
    return np.r_[merged.order, rest], ends, strength


def _sorted_outcomes(statistic: TestStatistic, n: int) -> tuple[Ints, Ints, Floats]:
    ranking = rank_floats(statistic.value(np.arange(n + 1), n))
    ends = np.cumsum(np.bincount(ranking.ranks)) - 1
    return np.argsort(ranking.ranks, kind="stable"), ends, ranking.values


def count_curve(statistic: TestStatistic, n: int, truth: CountTruth, null: CountTruth) -> Curve:
    if n > limits.MAX_ENUMERATED_N:
        allowed = f"at most {limits.MAX_ENUMERATED_N:,} for a curve with a point for every y"
        raise ValueError(checks.complaint("n", n, allowed))
    if isinstance(statistic, TwoTails):
        order, ends, strength = _merged_tails(statistic, n)
    else:
        order, ends, strength = _sorted_outcomes(statistic, n)
    fpr, tpr = (running_rate(each.pmf(n)[order], ends) for each in (null, truth))
    strength = np.r_[np.inf, strength]
    return _CountCurve(fpr, tpr, strength, order=order, ends=ends, truths=(null, truth))
