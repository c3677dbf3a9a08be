"""Fisher's exact test and its mid-p form, which condition on the total."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactroc.core.statistic import UPPER, Evaluated
from exactroc.numerics import hypergeometric, precise
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.decimals import log_fraction
from exactroc.numerics.hypergeometric import log_odds_below, log_pmf, log_sides, precise_tails
from exactroc.numerics.precise import Precise
from exactroc.numerics.search import first_passing
from exactroc.twoarm.engine.statistic import TableStatistic, normal_guess, rounding, z_of_odds


@dataclass(frozen=True)
class Conditional(TableStatistic):
    """A statistic from tails of the hypergeometric distribution."""

    @property
    def precise_cost(self) -> float:
        return 2 * hypergeometric.precise_cost(self.arms.total, whole=True)


@dataclass(frozen=True)
class Tail(Conditional):
    """A one-sided p-value. Its score, log((1 − p)/p), still tells tables apart near p = 1."""

    mid: bool  # count only half of the observed table's probability

    def _steps(self) -> list[int]:
        """The tail begins at y1 plus this, or is the mean of two that do."""
        return [0, 1] if self.mid else [int(self.side != UPPER)]

    def log_odds(self, y1: Ints, y2: Ints) -> Floats:
        """The log odds of what lies below the table against what lies above."""
        steps = np.array(self._steps())[:, None]
        odds = log_odds_below((y1 + steps).ravel(), np.tile(y1 + y2, steps.size), *self.arms)
        if not self.mid:
            return odds
        below, above = (np.logaddexp(*part.reshape(2, -1)) for part in log_sides(odds))
        return np.where(self.balanced(y1, y2), 0, below - above)

    def precise_odds(self, y1: int, y2: int) -> Precise:
        (n1, n2), total = self.arms, y1 + y2
        if self.mid and self.balanced(y1, y2):
            return Fraction(1)
        tails = (precise_tails(y1 + step, total, n1, n2) for step in self._steps())
        sides = precise.to_common_type(*(side for pair in tails for side in pair))
        return sum(sides[0::2]) / sum(sides[1::2])

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        score = self.side * self.log_odds(y1, y2)
        return Evaluated(
            score, rounding(self.arms.total, score), np.full(y1.size, self.side == UPPER)
        )

    def precise(self, y1: int, y2: int) -> Precise:
        return self.precise_odds(y1, y2) ** self.side

    def precise_at(self, bound: Fraction) -> Precise:
        return bound - 1

    def score_at(self, bound: Fraction) -> float:
        return log_fraction(bound - 1)

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        return np.asarray(np.logaddexp(0, score))

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        continuity = 0 if self.mid else side / 2
        return normal_guess(self.arms, totals, side * z_of_odds(score)) + continuity


@dataclass(frozen=True)
class TwoSidedMidP(Conditional):
    """Twice the smaller mid-p. The score is −log p."""

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        odds = Tail(self.arms, UPPER, mid=True).log_odds(y1, y2)
        score = np.maximum(np.logaddexp(0, np.abs(odds)) - math.log(2), 0)
        return Evaluated(score, rounding(self.arms.total, score), odds > 0)

    def precise(self, y1: int, y2: int) -> Precise:
        odds = Tail(self.arms, UPPER, mid=True).precise_odds(y1, y2)
        return (1 + max(odds, 1 / odds)) / 2


@dataclass(frozen=True)
class MinimumLikelihood(Conditional):
    """p is the probability of the tables no likelier than the observed one. The score is −log p."""

    def _upward(self, y1: Ints, y2: Ints) -> tuple[Bools, Bools]:
        """Whether each table is above the mode, and whether it is a mode, where p is 1."""
        n1, n2 = self.arms
        above = (n1 - y1 + 1) * (y2 + 1) < y1 * (n2 - y2)
        below = (y1 + 1) * (n2 - y2 + 1) < (n1 - y1) * y2
        return above, ~above & ~below

    def _body(self, y1: Ints, y2: Ints) -> tuple[Ints, Ints]:
        """The first y1 that is likelier than a table, and the first after it that is not."""
        (n1, n2), totals, upward = self.arms, y1 + y2, self._upward(y1, y2)[0]
        own = log_pmf(y1, y2, n1, n2)
        error = 2 * rounding(n1 + n2, own)

        def probe(k: Ints, rows: Ints) -> tuple[Bools, Floats]:
            excess = log_pmf(k, totals[rows, None] - k, n1, n2) - own[rows, None]
            likelier = excess > 0
            row, place = np.nonzero(np.abs(excess) <= error[rows, None])
            other, table, total = k[row, place], y1[rows[row]], totals[rows[row]]
            likelier[row, place] = False
            mirrored = (n1 == n2) & (other + table == total)
            for i in np.flatnonzero(~mirrored):
                sign = hypergeometric.compare_pmf(
                    int(other[i]), int(table[i]), int(total[i]), n1, n2
                )
                likelier[row[i], place[i]] = sign > 0
            rising = upward[rows, None]
            return likelier == rising, np.where(rising, excess, -excess)

        first, stop = self.arms.ends(totals)
        mode = (totals + 1) * (n1 + 1) // (n1 + n2 + 2)
        low, high = np.where(upward, first, mode + 1), np.where(upward, mode, stop) - 1
        centre = (totals + 1) * (n1 + 1) / (n1 + n2 + 2) - 0.5
        other = first_passing(probe, low, high, 2 * centre - y1 + np.where(upward, 0.01, -0.01))
        return np.where(upward, other, y1 + 1), np.where(upward, y1, other)

    def estimate(self, y1: Ints, y2: Ints) -> Evaluated:
        upward, at_mode = self._upward(y1, y2)
        score = np.full(y1.size, -np.inf)
        y1, y2 = y1[~at_mode], y2[~at_mode]
        odds = log_odds_below(np.concatenate(self._body(y1, y2)), np.tile(y1 + y2, 2), *self.arms)
        below, above = log_sides(odds)
        score[~at_mode] = -np.logaddexp(below[: y1.size], above[y1.size :])
        return Evaluated(score, rounding(self.arms.total, score), upward)

    def precise(self, y1: int, y2: int) -> Precise:
        start, stop = (int(end[0]) for end in self._body(np.array([y1]), np.array([y2])))
        below = precise_tails(start, y1 + y2, *self.arms)[0]
        return 1 / sum(precise.to_common_type(below, precise_tails(stop, y1 + y2, *self.arms)[1]))

    def strength(self, y1: Ints, y2: Ints, score: Floats) -> Floats:
        return np.maximum(score, 0)

    def guess(self, totals: Ints, score: float, side: int) -> Floats:
        # With equal arms the far tail is as large as the near one, and otherwise a little smaller.
        continuity = 1 / 2 if self.arms.n1 == self.arms.n2 else 1 / 4
        return super().guess(totals, score, side) + side * continuity
