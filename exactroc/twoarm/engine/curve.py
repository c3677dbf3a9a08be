"""The ROC curve at a fixed n: the running sums of probability, in order of evidence."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from exactroc.core import checks
from exactroc.core.protocols import Curve, TrueParameter
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.hypergeometric import log_pmf
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.truth import Common, Counts, Independent
from exactroc.twoarm.ranking import rank

if TYPE_CHECKING:
    from exactroc.twoarm.base import TwoArmTest

_LOG_TAIL = math.log(1e-12)
_WHOLE_LATTICE = 501**2  # up to here every table gets its point, however improbable


def _margins(truth: TrueParameter) -> tuple[Counts, Counts]:
    if isinstance(truth, Common):
        return truth.count, truth.count
    assert isinstance(truth, Independent)
    return truth.counts


def _look_up(counts: Counts, y: Ints, n: int) -> Floats:
    return np.asarray(counts.pmf(range(y.min(), y.max() + 1), n)[0, y - y.min()])


def _probability(truth: TrueParameter, arms: Arms, y1: Ints, y2: Ints) -> Floats:
    if isinstance(truth, Common):
        return np.asarray(
            _look_up(truth.count, y1 + y2, arms.total) * np.exp(log_pmf(y1, y2, *arms))
        )
    first, second = _margins(truth)
    return _look_up(first, y1, arms.n1) * _look_up(second, y2, arms.n2)


def _tables(
    test: TwoArmTest, arms: Arms, truths: tuple[TrueParameter, TrueParameter]
) -> tuple[Ints, Ints]:
    """Every table, or on a large lattice those that carry probability under either truth."""
    windows = [[range(n + 1) for n in arms]]
    if arms.tables > min(_WHOLE_LATTICE, test._limits.tables):
        windows = [
            [counts.window(n, _LOG_TAIL) for counts, n in zip(_margins(truth), arms, strict=True)]
            for truth in truths
        ]
    shared = (
        range(max(r.start for r in pair), min(r.stop for r in pair))
        for pair in zip(*windows, strict=True)
    )
    count = sum(len(rows) * len(columns) for rows, columns in windows)
    if count - (len(windows) - 1) * math.prod(map(len, shared)) > (most := test._limits.tables):
        allowed = f"small enough for at most {most:,} probable tables in an ROC curve of {test}"
        raise ValueError(checks.complaint("n", arms.n1, allowed))
    keys = [
        arms.key(integers(rows)[:, None], integers(columns)).ravel() for rows, columns in windows
    ]
    ordered = np.sort(np.concatenate(keys))
    return arms.table_of(ordered[np.r_[True, np.diff(ordered) > 0]])


def _running(steps: Values) -> Floats:
    # Long double keeps a million additions exact to the last digit, where there is one.
    sums = np.cumsum(steps[:-1], dtype=np.longdouble)
    return np.asarray(np.r_[0, np.minimum(sums.astype(float), 1), 1])


def table_curve(test: TwoArmTest, n: int, truth: TrueParameter, null: TrueParameter) -> Curve:
    arms = test._arms(n)
    evidence, (y1, y2) = test._evidence(arms), _tables(test, arms, (truth, null))
    under_null, under_truth = (_probability(each, arms, y1, y2) for each in (null, truth))
    ranks, keys, scores, unsettled = rank(evidence, y1, y2, under_truth)
    fpr_steps, tpr_steps = np.bincount(ranks, under_null), np.bincount(ranks, under_truth)
    strength = np.minimum.accumulate(np.r_[np.inf, evidence.strength(*arms.table_of(keys), scores)])
    omitted = 0.0 if y1.size == arms.tables else 4 * math.exp(_LOG_TAIL)
    error = omitted + float(tpr_steps[unsettled].max(initial=0))
    return Curve(_running(fpr_steps), _running(tpr_steps), strength, error=error)
