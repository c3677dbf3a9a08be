"""The true effect size, and the distribution of t that it implies."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.core.priors import Prior
from exactroc.core.probabilities import SingleTruth, TrueParameter
from exactroc.numerics import intervals, noncentral
from exactroc.numerics.arrays import Floats, Ints, log
from exactroc.numerics.noncentral import BATCH, Likelihood
from exactroc.numerics.quadrature import in_batches
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import log_average, log_predictive_tail


class Effect(TrueParameter):
    """Values of Cohen's d, or a design prior. `which` picks one of them for each row."""

    @property
    @abstractmethod
    def relative_cost(self) -> float:
        """Of `density` at one t, against that under a single effect."""

    @abstractmethod
    def _log_tail(self, sign: Floats, t: Floats, sizes: Sizes, which: Ints) -> Floats:
        """log P(sign·T > t)."""

    @abstractmethod
    def _typical_t(self, sizes: Sizes, which: Ints) -> Floats:
        """A point that divides t's distribution about evenly."""

    @abstractmethod
    def _shapes(self, likelihood: Likelihood, root_n: Floats) -> Floats:
        """`Likelihood.log_shape` for every row and every truth."""

    def density(self, t: Floats, sizes: Sizes) -> Floats:
        """The density of T at each t, with a column for each truth."""
        return np.exp(self.log_density(t, sizes))

    def log_density(self, t: Floats, sizes: Sizes) -> Floats:
        def batch(t: Floats, sizes: Sizes) -> Floats:
            shapes = self._shapes(Likelihood(t, sizes.df), sizes.root_n)
            return np.asarray(shapes + noncentral.log_density_scale(sizes.df)[:, None])

        return in_batches(batch, self._rows_per_batch, t, sizes)

    @property
    def _rows_per_batch(self) -> int:
        return BATCH

    def log_mass(self, sets: Floats, sizes: Sizes, which: Ints) -> Floats:
        """log P(T lies in each row's set), from the tails that are small there."""
        if sets.shape[1] == 2:
            bounded_below, bounded_above = np.isfinite(sets.T)
            if (bounded_below != bounded_above).all():  # one tail each: the usual case
                t = np.where(bounded_below, sets[:, 0], -sets[:, 1])
                return self._log_tail(np.where(bounded_below, 1.0, -1.0), t, sizes, which)
        rows, low, high = intervals.listed(sets)
        sizes, which = sizes[rows], which[rows]
        typical = self._typical_t(sizes, which)
        upward = high - typical >= typical - low
        sign = np.where(upward, 1.0, -1.0)
        ends = np.where(upward, [low, high], [-high, -low])
        tails = np.where(ends > 0, -np.inf, 0.0)
        finite = np.isfinite(ends)
        i = np.nonzero(finite)[1]
        tails[finite] = self._log_tail(sign[i], ends[finite], sizes[i], which[i])
        near, far = tails
        inside = near + log(-np.expm1(np.minimum(far - np.maximum(near, -1e300), 0)))
        total = np.full(len(sets), -np.inf)
        np.logaddexp.at(total, rows, inside)
        return np.asarray(np.minimum(total, 0))


@dataclass(frozen=True, eq=False)
class FixedEffect(Effect):
    values: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def items(self) -> list[Any]:
        return list(self.values.ravel().tolist())

    @property
    def relative_cost(self) -> float:
        return self.values.size

    @property
    def _flat(self) -> Floats:
        most = noncentral.LARGEST_SHIFT
        return np.minimum(np.maximum(self.values.ravel(), -most), most)

    @property
    def _rows_per_batch(self) -> int:
        return 1 + 20_000 // max(self.values.size, 1)

    def _typical_t(self, sizes: Sizes, which: Ints) -> Floats:
        return self._flat[which] * sizes.root_n

    def _log_tail(self, sign: Floats, t: Floats, sizes: Sizes, which: Ints) -> Floats:
        return noncentral.log_tail(t, sizes.df, sign * self._typical_t(sizes, which))

    def _shapes(self, likelihood: Likelihood, root_n: Floats) -> Floats:
        return likelihood.log_shape(root_n[:, None] * self._flat, np.arange(len(root_n)))


@dataclass(frozen=True, eq=False)
class RandomEffect(SingleTruth, Effect):
    prior: Prior

    @property
    def relative_cost(self) -> float:
        return sum(1 if piece.density is None else 200 for piece in self.prior.pieces)

    def _typical_t(self, sizes: Sizes, which: Ints) -> Floats:
        heaviest = max(self.prior.pieces, key=lambda piece: piece.log_mass)
        centre = min(max(getattr(heaviest.density, "loc", 0), heaviest.low), heaviest.high)
        return float(centre) * sizes.root_n

    def _log_tail(self, sign: Floats, t: Floats, sizes: Sizes, which: Ints) -> Floats:
        tails = np.empty(len(t))
        for side in (-1, 1):
            if (chosen := sign == side).any():
                tails[chosen] = log_predictive_tail(self.prior, side, t[chosen], sizes[chosen])
        return tails

    def _shapes(self, likelihood: Likelihood, root_n: Floats) -> Floats:
        return log_average(self.prior, likelihood, likelihood.log_shape, root_n)[:, None]
