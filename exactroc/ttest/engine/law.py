"""The distribution of a function of t, where the study ends.

On each cell the function is monotone. So P(function ≤ x) is the mass of the cells below x, and a
part of those that x cuts.
"""

import math
from functools import cached_property

import numpy as np

from exactroc.core.decision import Decision
from exactroc.core.law import Law, Quantity
from exactroc.engine.law import impossible
from exactroc.numerics.arrays import Bools, Floats, Ints, exp, log_sum
from exactroc.numerics.search import rising_root
from exactroc.ttest.engine.cells import (
    LAST_OCTAVE,
    TO_INTEGRAL,
    TO_SERIES,
    WEIGHTS,
    Cells,
    Endings,
    roughness,
)
from exactroc.ttest.engine.probing import probe, probing_step
from exactroc.ttest.engine.sequential.regions import RESOLUTIONS, TARGET_ERROR, SequentialRegions
from exactroc.ttest.engine.truth import Effect

_TOLERANCE = 1e-11  # on one cell, as a share of the whole
_NEGLIGIBLE = 1e-17
# The survival is good to about this. A decision that is rarer has no distribution that is known.
_SURVIVAL_ERROR = 1e-13
_MOST_ERROR = 1e-6  # of a moment, or of a conditional distribution
_LARGEST_KEY = 1e150


def _polynomials(series: Floats, u: Floats) -> Floats:
    """Each row's Chebyshev series at its own u."""
    angles = np.arccos(np.clip(u, -1, 1))[:, None] * np.arange(series.shape[1])
    return np.asarray(np.vecdot(np.cos(angles), series))


class ContinuousLaw(Law):
    def __init__(
        self, regions: SequentialRegions, truth: Effect, quantity: Quantity, given: Decision | None
    ) -> None:
        self._quantity, self._boolean = quantity, False
        regions.intervals.check_known(truth)
        for resolution in RESOLUTIONS:
            self._endings = Endings(regions, truth, resolution)
            cells = self._resolve_density(self._endings.first_cells(), 1.0)
            if abs(cells.mass.sum() - 1) <= TARGET_ERROR:
                break
        else:
            raise ValueError(f"the distribution under {regions.looks} cannot be found to 1e-9")
        if given is not None:
            cells = cells[self._endings.decision[cells.panel] == given]
            if not cells.mass.sum() > 1e-290:
                raise ValueError(impossible(given))
            cells = self._resolve_density(cells, cells.mass.sum())
        self._total = float(cells.mass.sum())
        if (
            self._survival_error(cells, exp(cells.log_density) @ WEIGHTS)
            > _MOST_ERROR * self._total
        ):
            raise ValueError("given must be a decision that is not so rare under this schedule")
        likely = cells.mass > _NEGLIGIBLE * self._total
        self._unlikely, cells = cells[~likely], cells[likely]
        if quantity.one_at_a_time is not None:  # as densely as a user's rule is probed
            step = probing_step(np.abs(cells.t).min(axis=1))
            cells = self._endings.split(cells, np.ceil(np.abs(np.diff(cells.t)).max(axis=1) / step))
        self._cells, self._keys = self._endings.resolved(cells, self._judge_keys)

    def _resolve_density(self, cells: Cells, total: float) -> Cells:
        def judge(cells: Cells) -> tuple[Bools, Floats]:
            return roughness(cells.density) > _TOLERANCE * total, cells.radius

        return self._endings.resolved(cells, judge)[0]

    def _survival_error(self, cells: Cells, if_none_stopped: Floats) -> float:
        """What the survival's error can add to an integral, from that with a survival of 1."""
        later = (self._endings.look[cells.panel] > 0) & (cells.survival.min(axis=1) < 1e-6)
        return float(_SURVIVAL_ERROR * if_none_stopped[later].sum())

    def _keys_of(self, cells: Cells) -> Floats:
        t, n = cells.t.ravel(), np.repeat(self._endings.n_of(cells), cells.t.shape[1])
        if self._quantity.one_at_a_time is None and self._quantity.in_logs:
            t = np.clip(t, -(farthest := self._endings.regions.sizes.farthest), farthest)
        keys = self._quantity.keys(t, n)
        self._boolean |= keys.dtype == bool
        return np.asarray(keys, dtype=float).reshape(cells.t.shape)

    def _noise(self, keys: Floats) -> Floats:
        size = np.abs(keys).max(axis=1)
        return np.asarray(3e-11 * (1 + size) if self._quantity.rounding else 1e-13 * size)

    def _judge_keys(self, cells: Cells) -> tuple[Bools, Floats]:
        keys = np.clip(self._keys_of(cells), -_LARGEST_KEY, _LARGEST_KEY)
        steps, noise, share = np.diff(keys), self._noise(keys), cells.mass / self._total
        turns = (steps.max(axis=1) > noise) & (steps.min(axis=1) < -noise)
        # An error in the key moves a cut across this part of the cell.
        misfit = np.maximum(roughness(keys) - noise, 0) / np.maximum(np.ptp(keys, axis=1), 1e-300)
        return share * np.maximum(turns, np.minimum(10 * misfit, 1)) > _TOLERANCE, keys

    @property
    def probability(self) -> float:
        return min(self._total, 1.0)

    @cached_property
    def _pieces(self) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """With each cell turned so that its key rises: its ends, mass, and two series."""
        rising = (self._keys[:, -1] >= self._keys[:, 0])[:, None]
        keys, density = (np.where(rising, v, v[:, ::-1]) for v in (self._keys, self._cells.density))
        density /= (density @ WEIGHTS).sum()
        return keys[:, 0], keys[:, -1], density @ WEIGHTS, keys @ TO_SERIES, density @ TO_INTEGRAL

    def cdf(self, keys: Floats) -> Floats:
        low, high, mass, series, integrals = self._pieces
        keys = np.clip(keys, -_LARGEST_KEY, _LARGEST_KEY)
        order = np.argsort(high)
        below = np.r_[0, np.cumsum(mass[order])][np.searchsorted(high[order], keys, side="right")]
        for start in range(0, len(keys), step := 1 + 2**22 // len(low)):
            some = keys[start : start + step, None]
            which, cell = np.nonzero((low < some) & (some < high))

            def excess(u: Floats, i: Ints, cell: Ints = cell, x: Floats = some[which, 0]) -> Floats:
                return _polynomials(series[cell[i]], u) - x[i]

            u = rising_root(excess, np.full(len(cell), -1.0), 1.0, 1e-13)
            np.add.at(below, start + which, _polynomials(integrals[cell], u))
        return np.asarray(np.clip(below, 0, 1))

    def quantile(self, q: Floats) -> Floats:
        if np.any(np.minimum(q, 1 - q) < TARGET_ERROR):
            raise ValueError("q must be from 1e-9 to 1 − 1e-9 where the outcome is continuous")
        low, high, mass, *_ = self._pieces
        # A cell's mass lies between its two ends, which brackets each quantile.
        least, most = (
            np.sort(ends)[np.searchsorted(np.cumsum(mass[np.argsort(ends)])[:-1], q)]
            for ends in (low, high)
        )
        keys = rising_root(lambda x, i: self.cdf(x) - q[i], least, most, 1e-300)
        if (atoms := np.unique(low[(low == high) & (mass > _TOLERANCE)])).size:
            nearest = atoms[np.abs(atoms - keys[:, None]).argmin(axis=1)]
            keys = np.where(
                np.abs(nearest - keys) <= 1e-12 * np.abs(nearest) + 1e-290, nearest, keys
            )
        return np.where(np.abs(keys) < _LARGEST_KEY, keys, np.copysign(np.inf, keys))

    def atoms(self, most: int) -> tuple[Floats, Floats] | None:
        low, high, mass, *_ = self._pieces
        keys, which = np.unique(low[low == high], return_inverse=True)
        if len(keys) > most or mass[low < high].sum() > 1e-6:
            return None
        return keys, np.asarray(np.bincount(which, mass[low == high]), dtype=float)

    def _last_octave(self, look: int) -> int:
        """Up to which power of 2 in |t| the quantity can be integrated."""
        regions, octave = self._endings.regions, LAST_OCTAVE
        if regions.sizes.known_variance and self._quantity.in_logs:
            # Further out, the e^(z²/2) of a Bayes factor cancels against the density's digits.
            typical = np.abs(self._cells.t[self._cells.mass.argmax()]).max()
            octave = min(int(np.log2(2e3 * max(regions.sizes.root_n[look], typical, 5))), 26)
        if self._quantity.one_at_a_time is None:
            return octave

        def finite_keys(t: Floats) -> Floats:
            if np.isinf(keys := self._quantity.keys(t, regions.ns[look])).any():
                raise ValueError(
                    f"there is no mean: the quantity is infinite at {t[np.isinf(keys)][0]}"
                )
            return np.asarray(keys)

        t, _, failure = probe(finite_keys)
        if failure and not regions.sizes.known_variance:  # t's tails are too long to ignore
            raise failure
        return min(octave, round(np.log2(t[-1])))

    def moment(self, power: int, centre: float) -> float:
        endings, cells = self._endings, self._cells
        unbounded = not (self._quantity.bounded or self._boolean)
        last = {look: self._last_octave(look) for look, _ in endings.tails if unbounded}
        if unbounded:
            cells = Cells.joined([cells, self._unlikely])
            reach = np.array([2.0 ** last.get(look, 99) for look in range(endings.look.max() + 1)])
            cells = cells[np.abs(cells.t).mean(axis=1) < reach[endings.look[cells.panel]]]
        log_total = -np.inf

        def judge(cells: Cells) -> tuple[Bools, Floats]:
            nonlocal log_total
            size, sign = self._quantity.deviations(self._keys_of(cells), centre)
            logs = cells.log_weight + power * size
            if not np.all(logs < np.inf):
                raise ValueError("there is no mean: the quantity is infinite for some t")
            peak = np.maximum(logs.max(axis=1), -1e300)
            terms = sign**power * np.exp(logs - peak[:, None])
            log_total = max(log_total, float(log_sum(peak)))
            noise = 1e-15 * (1e3 + np.abs(np.nan_to_num(size, neginf=0)).max(axis=1))
            error = np.exp(peak - log_total) * (roughness(terms) - noise)
            if_none_stopped = log_sum(cells.log_density + power * size + np.log(WEIGHTS))
            return error > _TOLERANCE, np.column_stack([peak, terms @ WEIGHTS, if_none_stopped])

        cells, found = endings.resolved(cells, judge)
        scale = max(found[:, 0].max(), -1e299)
        parts = found[:, 1] * np.exp(found[:, 0] - scale)
        total = float(parts.sum()) + sum(
            self._beyond(cells, parts, look, side, last[look])
            for look, side in endings.tails
            if unbounded
        )
        if np.isnan(total):
            raise ValueError("there is no mean: the quantity's two tails are both too long")
        error = self._survival_error(cells, exp(found[:, 2] - scale))
        if unbounded and error > _MOST_ERROR * np.abs(parts).sum() and np.isfinite(total):
            raise ValueError(
                "the mean cannot be found to six digits, since it rests on studies that are"
                " extremely rare: use quantiles, or the mean of a logarithm"
            )
        log_moment = scale + np.log(max(abs(total), 1e-300)) - np.log(self._total)
        return float(np.sign(total) * exp(log_moment / power))

    def _beyond(self, cells: Cells, parts: Floats, look: int, side: int, last: int) -> float:
        """The integral past the last octave, where it falls as a power of t: a geometric series."""
        t = side * cells.t.mean(axis=1)
        here = (self._endings.look[cells.panel] == look) & (t > 1)
        octave = np.log2(t[here]).astype(int)
        first, second, third = (
            float(parts[here][octave == k].sum()) for k in range(last - 3, last)
        )
        whole = np.abs(parts).sum()
        if abs(third) <= min(_TOLERANCE * whole, abs(second) / 1.5):
            return 0.0
        if abs(third) > 0.999 * abs(second) and abs(second) >= 0.999 * abs(first):
            return math.copysign(math.inf, third)
        if first and 0 < third / second < 1 and 0 < second / first < 1:
            rest = third * third / (second - third)
            if abs(rest + third - second * second / (first - second)) <= _MOST_ERROR * whole:
                return rest
        raise ValueError("the mean cannot be found, since the quantity's tail is too long")
