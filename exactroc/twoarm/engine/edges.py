"""Thresholds on the evidence: the certified decision on a table, and the search for the edges."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from exactroc.core.decision import Region
from exactroc.numerics import precise
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.search import first_passing
from exactroc.twoarm.engine.lattice import integers
from exactroc.twoarm.engine.statistic import LOWER, UPPER, Evidence

# The five zones of a diagonal, in order of y1. A rule's four edges lie between them.
ZONES = (
    Region.REJECT_LOWER,
    Region.UNDECIDED,
    Region.ACCEPT,
    Region.UNDECIDED,
    Region.REJECT_UPPER,
)
DECISIONS = np.array([int(region.decision) for region in ZONES])
_DIAGONALS_AT_ONCE = 1 << 15


@dataclass(frozen=True, eq=False)
class Cut:
    """The tail of tables on one side whose evidence is beyond a bound, or beyond a given table's.

    A bound of None leaves the tail empty. Along a diagonal, the tables *past* the cut are those in
    an upper tail, or those out of a lower one.
    """

    evidence: Evidence
    side: int
    bound: Fraction | tuple[int, int] | None
    strict: bool = False

    @property
    def empty(self) -> bool:
        return self.bound is None or self.evidence.side == -self.side

    @cached_property
    def level(self) -> float:
        if isinstance(self.bound, tuple):
            return float(self.evidence.scores(*np.array(self.bound)[:, None]).score[0])
        return math.inf if self.bound is None else self.evidence.score_at(self.bound)

    def mirrors(self, other: Cut) -> bool:
        """Whether its tail is the other's with the arms swapped."""
        to_common_type = (self.side, self.bound, self.strict) == (
            -other.side,
            other.bound,
            other.strict,
        )
        return to_common_type and self.evidence.mirrors(other.evidence)

    def holds_precisely(self, y1: int, y2: int) -> bool:
        """Whether a table whose score is within rounding of the level is beyond it."""
        evidence, bound = self.evidence, self.bound
        assert bound is not None
        if isinstance(bound, Fraction):
            sign = precise.compare(evidence.precise(y1, y2), evidence.precise_at(bound))
        elif np.ptp(evidence.representatives(*np.transpose([(y1, y2), bound]))[0]):
            sign = precise.compare(evidence.precise(y1, y2), evidence.precise(*bound))
        else:
            sign = 0
        return sign > 0 or (sign == 0 and not self.strict)


def _past(cuts: Sequence[Cut], which: Ints, y1: Ints, y2: Ints) -> tuple[Bools, Floats]:
    """Whether each table is past cuts[which], and a margin. The cuts share their evidence."""
    levels = np.array([cut.level for cut in cuts])[which]
    upper = np.array([cut.side == UPPER for cut in cuts])[which]
    margin, upward, error = cuts[0].evidence.margins(y1, y2, levels)
    beyond = np.where(np.array([cut.strict for cut in cuts])[which], margin > 0, margin >= 0)
    on_side = upward == upper
    for i in np.flatnonzero(on_side & (np.abs(margin) <= 2 * error) & np.isfinite(levels)):
        beyond[i] = cuts[which[i]].holds_precisely(int(y1[i]), int(y2[i]))
    return (beyond & on_side) == upper, np.where(on_side, np.where(upper, margin, -margin), np.nan)


def _probe(
    cuts: Sequence[Cut], which: Ints, totals: Ints, y1: Ints, rows: Ints
) -> tuple[Bools, Floats]:
    y2 = totals[rows, None] - y1
    past, margin = _past(cuts, np.repeat(which[rows], y1.shape[1]), y1.ravel(), y2.ravel())
    return past.reshape(y1.shape), margin.reshape(y1.shape)


def _search(cuts: Sequence[Cut], totals: Ints) -> Ints:
    """The first y1 past each cut, on each diagonal."""
    evidence = cuts[0].evidence
    guess = np.concatenate([evidence.guess(totals, cut.level, cut.side) for cut in cuts])
    which, totals = np.repeat(np.arange(len(cuts)), totals.size), np.tile(totals, len(cuts))
    first, stop = evidence.arms.ends(totals)
    found = first_passing(partial(_probe, cuts, which, totals), first, stop - 1, guess)
    return found.reshape(len(cuts), -1)


def _groups(cuts: Iterable[Cut]) -> list[list[Cut]]:
    """The cuts that need work, by the evidence that they share."""
    groups: dict[int, list[Cut]] = {}
    for cut in dict.fromkeys(cuts):
        if not cut.empty:
            groups.setdefault(id(cut.evidence), []).append(cut)
    return list(groups.values())


class Rule(NamedTuple):
    """A test at one pair of sizes: a cut between each two of the `ZONES`. Rejection comes first."""

    lower: Cut
    accept_from: Cut
    accept_to: Cut
    upper: Cut

    @classmethod
    def reject_or_accept(cls, evidence: Evidence, bound: Fraction | tuple[int, int] | None) -> Rule:
        """Rejects at the bound and beyond, and otherwise accepts."""
        lower, upper = Cut(evidence, LOWER, bound), Cut(evidence, UPPER, bound)
        return cls(lower, lower, upper, upper)

    def zones(self, y1: Ints, y2: Ints) -> Ints:
        """Each table's index in `ZONES`, from its own evidence and no edge."""
        past = {cut: np.full(y1.size, cut.side == LOWER) for cut in self}
        for cuts in _groups(self):
            which = np.repeat(np.arange(len(cuts)), y1.size)
            found = _past(cuts, which, np.tile(y1, len(cuts)), np.tile(y2, len(cuts)))[0]
            past |= zip(cuts, found.reshape(len(cuts), -1), strict=True)
        lower, accept_from, accept_to, upper = (past[cut] for cut in self)
        return np.select([~lower, upper, ~accept_from, accept_to], [0, 4, 1, 3], 2)

    def edges(self, span: range) -> Ints:
        """Six rows: the first y1 of each zone on each diagonal, and then the end of the last."""
        totals = integers(span)
        first, stop = self.lower.evidence.arms.ends(totals)
        found = {cut: first if cut.side == LOWER else stop for cut in self}
        pairs = (self.lower, self.upper), (self.accept_from, self.accept_to)
        mirrored = {low: high for low, high in pairs if low.mirrors(high)}
        for cuts in _groups(cut for cut in self if cut not in mirrored):
            # Each batch takes diagonals from both ends, so that mirrored tables meet in it.
            inward = np.argsort(np.abs(2 * totals - span.start - span[-1]), kind="stable")
            edges = np.empty((len(cuts), totals.size), dtype=np.int64)
            for start in range(0, totals.size, _DIAGONALS_AT_ONCE):
                batch = inward[start : start + _DIAGONALS_AT_ONCE]
                edges[:, batch] = _search(cuts, totals[batch])
            found |= zip(cuts, edges, strict=True)
        for low, high in mirrored.items():
            found[low] = np.minimum(totals + 1 - found[high], (totals + 1) // 2)
        lower, accept_from, accept_to, upper = (found[cut] for cut in self)
        accept_from = np.clip(accept_from, lower, upper)
        accept_to = np.clip(accept_to, accept_from, upper)
        return np.array([first, lower, accept_from, accept_to, upper, stop])
