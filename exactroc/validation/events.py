"""Single studies as counts: how many have an outcome, or a value, up to each of a few cuts.

Studies under the same conditions are independent, so each such count is binomial, and is judged as
a count of rejections is. The cuts depend on the conditions alone, and never on the results.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from exactroc.analysis.distribution import distribution
from exactroc.core.looks import Looks
from exactroc.core.table import column, show
from exactroc.numerics.arrays import Bools, Floats, Ints, exp
from exactroc.validation.conditions import Conditions, distinct_rows, size_at_look, split_by
from exactroc.validation.counts import Counts
from exactroc.validation.data_models import T_TEST, model_of_test
from exactroc.validation.procedure import Procedure
from exactroc.validation.rate_check import Cells, independent_groups
from exactroc.validation.rows import as_argument
from exactroc.validation.sampling import chance_up_to, rough_quantile

REJECTS, OUTCOME, VALUE = range(3)
# Cuts lie this many standard deviations from the mean, where a study or more is expected beyond.
_Z = (0.3, 0.7, 1.3, 2.0, 2.6, 3.3)
# These are always taken, so that a single study can show a fault.
_ALWAYS_Z = (0.0, -4.5, 4.5)
# Cuts on a value's log are moved onto a grid this fine in asinh, so that many rows share each.
_CUTS_PER_UNIT = 8
_LARGEST_LOG = 690.0
# The absolute error of a rate.
_LEAST_CHANCE = 1e-10


def value_name(test: Any) -> str:
    return "bf10" if hasattr(test, "log_bf10") else "pvalue"


@dataclass(frozen=True)
class EventCells(Cells):
    """Each cell counts the studies of one `group` in which an event of some `kind` happened."""

    group: Ints
    kind: Ints
    cuts: Floats

    def columns(self, rows: Any) -> dict[str, Any]:
        events = map(self._event, np.arange(self.kind.size)[rows].tolist())
        return super().columns(rows) | {"event": column(events)}

    def _event(self, cell: int) -> str:
        if self.kind[cell] == REJECTS:
            return "reject"
        test = self.conditions.tests[self.conditions.which[cell]]
        names = model_of_test(test).outcome if self.kind[cell] == OUTCOME else [value_name(test)]
        cuts = zip(names, self.cuts[cell].tolist(), strict=False)
        return " and ".join(f"{name} ≤ {show(cut)}" for name, cut in cuts if cut < np.inf)

    def chances(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Floats:
        """The probability of these cells' events, where the i-th has procedures[which[i]]."""
        result = np.empty(rows.size)
        ways = self.conditions.rejection_rates, self._outcome_chances, self._value_chances
        for part in split_by(self.kind[rows]):
            result[part] = ways[self.kind[rows[part[0]]]](procedures, which[part], rows[part])
        return result

    def _outcome_chances(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Floats:
        result, conditions = np.empty(rows.size), self.conditions
        for part, _ in conditions.designs(which, rows):
            procedure, own = procedures[which[part[0]]], rows[part]
            n, theta = procedure.sizes(conditions.n[own]), procedure.truth(conditions.theta[own])
            result[part] = chance_up_to(procedure.test, self.cuts[own], n, theta)
        return result

    def _value_chances(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Floats:
        """A value passes a cut when the test with that threshold rejects."""
        conditions, cuts = self.conditions, self.cuts[rows, 0]
        firsts, each = distinct_rows(which, cuts)
        at_cuts = [_at_cut(procedures[which[first]], cuts[first]) for first in firsts]
        strong, fixed = np.empty(rows.size), conditions.schedule[rows] < 0
        strong[fixed] = conditions.rejection_rates(at_cuts, each[fixed], rows[fixed])
        later = np.flatnonzero(~fixed)
        for part, looks in conditions.designs(self.group[rows[later]], rows[later]):
            own = later[part]
            tests, theta = [at_cuts[i].test for i in each[own]], conditions.truth(rows[own])[0]
            assert looks is not None
            strong[own] = _ends_rejecting(procedures[which[own[0]]], looks, theta, tests)
        rises = np.array([value_name(p.test) == "bf10" and p.reported.power > 0 for p in at_cuts])
        return np.clip(np.where(rises[each], 1 - strong, strong), _LEAST_CHANCE, 1 - _LEAST_CHANCE)


def _at_cut(procedure: Procedure, cut: float) -> Procedure:
    """With the threshold at which it reports this value."""
    log_value = np.clip(procedure.reported.log_value_at(cut), -_LARGEST_LOG, _LARGEST_LOG)
    if value_name(procedure.test) == "bf10":
        test = procedure.test.replace(threshold=float(exp(log_value)), accept_below=None)
    else:
        test = procedure.test.replace(alpha=min(float(exp(log_value)), 1 - 1e-9), accept_above=None)
    return replace(procedure, test=test, reversed=False)


def _ends_rejecting(procedure: Procedure, looks: Looks, theta: Any, tests: list[Any]) -> Floats:
    """For each of the tests, the chance that it would reject the data on which the study ends."""
    if procedure.sample != "all":
        return np.array([procedure.rate_with_separate_samples(looks, theta, t) for t in tests])
    law = distribution(procedure.test, procedure.plan(looks), procedure.truth(theta))
    if value_name(procedure.test) == "bf10":
        return np.asarray(1 - law.cdf([test.threshold for test in tests]))
    return np.asarray(law.cdf([test.alpha for test in tests]))


def _outcome_cuts(groups: Conditions, rows: Ints, z: float) -> Iterator[Floats]:
    """On each arm by itself; and at the middle on both, since the arms must be independent."""
    cuts = np.empty((rows.size, groups.theta.shape[1]))
    for part in split_by(groups.which[rows]):
        own, test = rows[part], groups.tests[groups.which[rows[part[0]]]]
        cuts[part] = rough_quantile(test, groups.n[own], groups.theta[own], np.full(own.size, z))
    arms = cuts.shape[1]
    yield from (np.where(np.arange(arms) == arm, cuts, np.inf) for arm in range(arms))
    if arms > 1 and not z:
        yield cuts


def _value_cuts(groups: Conditions, rows: Ints, z: float) -> Iterator[Floats]:
    """The value at a quantile of the outcome; under a schedule, at its first and last look."""
    first = size_at_look(groups.schedules, groups.schedule[rows], 0)
    sizes = [groups.n[rows]] + [np.where(first, first, groups.n[rows])] * bool(first.any())
    for n in sizes:
        values = np.empty(rows.size)
        for part in split_by(groups.which[rows]):
            test, theta = groups.tests[groups.which[rows[part[0]]]], groups.theta[rows[part]]
            apart = np.full(part.size, z / np.sqrt(theta.shape[1]))  # two arms move apart
            outcome = rough_quantile(test, n[part], theta, apart)
            if theta.shape[1] > 1:
                outcome[:, 1:] = rough_quantile(test, n[part], theta, -apart)[:, 1:]
            outcome = outcome if model_of_test(test) == T_TEST else outcome.astype(np.int64)
            found = Procedure(test).values(as_argument(outcome), n[part])[0]
            values[part] = np.minimum(found, 1 - 1e-9 if value_name(test) == "pvalue" else np.inf)
        logs = np.arcsinh(np.log(np.clip(values, 1e-250, 1e250)))
        logs = np.sinh((np.floor(logs * _CUTS_PER_UNIT) + 0.5) / _CUTS_PER_UNIT)
        yield np.exp(logs)[:, None]
    if not z and first.any():  # where early stops pile up
        tests: Sequence[Any] = groups.tests
        own = [t.alpha if value_name(t) == "pvalue" else np.max(t.threshold) for t in tests]
        yield np.array(own, dtype=float)[groups.which[rows], None]


def _cuts(groups: Conditions, sizes: Ints, kind: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Some of the groups, and a cut for each of them."""
    rejections = np.flatnonzero(kind == REJECTS)
    yield rejections, np.zeros((rejections.size, 1))
    for z in (*_ALWAYS_Z, *_Z, *np.negative(_Z)):
        enough: Bools = (sizes * special.ndtr(-abs(z)) >= 1) | (z in _ALWAYS_Z)
        for each, cuts_of in ((OUTCOME, _outcome_cuts), (VALUE, _value_cuts)):
            if (rows := np.flatnonzero(enough & (kind == each))).size:
                yield from ((rows, cuts) for cuts in cuts_of(groups, rows, z))


def _count_up_to(cuts: Floats, values: Floats, group: Ints) -> Ints:
    """In each group, the studies that are at most its cut in every arm."""
    within = np.ones(group.size, dtype=bool)
    for arm in np.flatnonzero(np.isfinite(cuts).any(axis=0)):
        within &= values[:, arm] <= cuts[:, arm][group]
    return np.bincount(group, within).astype(np.int64)


def count_events(
    conditions: Conditions, kind: Ints, least: Floats, most: Floats, independent: bool
) -> tuple[EventCells, Ints]:
    """The cells, and each study's group.

    What each study's `kind` names lies from `least` to `most`, which have an axis of arms. For
    REJECTS it is 0 for a rejection, and otherwise 1.
    """
    last = size_at_look(conditions.schedules, conditions.schedule, -1)
    conditions = replace(conditions, n=np.maximum(conditions.n, last))
    firsts, group = distinct_rows(
        conditions.which, conditions.schedule, conditions.n, *conditions.theta.T
    )
    groups, sizes, arms = conditions.at(firsts), np.bincount(group), least.shape[1]
    found, exact = [], np.array_equal(least, most)
    for rows, some_cuts in _cuts(groups, sizes, kind[firsts]):
        cuts = np.full((sizes.size, arms), np.inf)
        cuts[rows, : some_cuts.shape[1]] = some_cuts
        surely = _count_up_to(cuts, most, group)[rows]
        possibly = surely if exact else _count_up_to(cuts, least, group)[rows]
        found.append((rows, cuts[rows], surely, possibly))
    rows, cuts, surely, possibly = map(np.concatenate, zip(*found, strict=True))
    kept = distinct_rows(rows, *cuts.T)[0]
    rows, cuts, counts = (
        rows[kept],
        cuts[kept],
        Counts(surely[kept], possibly[kept], sizes[rows[kept]]),
    )
    cells = groups.at(rows)
    observed = (counts.least + counts.most) / (2 * counts.reps)
    pools = independent_groups(cells, independent)
    return EventCells(cells, counts, observed, pools, rows, kind[firsts][rows], cuts), group
