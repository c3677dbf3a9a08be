"""The ROC curve at a fixed n: the running sums of probability, in order of the statistic."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import reduce

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.probabilities import TrueParameter
from exactroc.core.protocols import Curve
from exactroc.core.statistic import TestStatistic
from exactroc.engine.ranking import rank_floats, running_rate
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.hypergeometric import log_pmf
from exactroc.twoarm.engine.enumeration import NEGLIGIBLE, check_tables_asked
from exactroc.twoarm.engine.lattice import Arms, integers, overlap
from exactroc.twoarm.engine.ranking import rank_tables
from exactroc.twoarm.engine.statistic import StatisticBySize, checked_arms
from exactroc.twoarm.engine.truth import Common, Counts, Independent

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
    most: int, arms: Arms, truths: tuple[TrueParameter, TrueParameter]
) -> tuple[Ints, Ints]:
    """Every table, or on a large lattice those that carry probability under either truth."""
    windows = [[range(n + 1) for n in arms]]
    if arms.tables > min(_WHOLE_LATTICE, most):
        windows = [
            [counts.window(n, _LOG_TAIL) for counts, n in zip(_margins(truth), arms, strict=True)]
            for truth in truths
        ]
    shared = (reduce(overlap, pair) for pair in zip(*windows, strict=True))
    count = sum(len(rows) * len(columns) for rows, columns in windows)
    if count - (len(windows) - 1) * math.prod(map(len, shared)) > most:
        allowed = f"small enough for at most {most:,} probable tables in an ROC curve"
        raise ValueError(checks.complaint("n", arms.n1, allowed))
    keys = [
        arms.key(integers(rows)[:, None], integers(columns)).ravel() for rows, columns in windows
    ]
    ordered = np.sort(np.concatenate(keys))
    return arms.table_of(ordered[np.r_[True, np.diff(ordered) > 0]])


def table_curve(
    statistic: TestStatistic, ratio: Fraction, n: int, truth: TrueParameter, null: TrueParameter
) -> Curve:
    allows = (
        statistic.limits if isinstance(statistic, StatisticBySize) else limits.ENUMERATED_IN_ARRAYS
    )
    arms = checked_arms(n, ratio, allows)
    y1, y2 = _tables(allows.tables, arms, (truth, null))
    under_null, under_truth = (_probability(each, arms, y1, y2) for each in (null, truth))
    if isinstance(statistic, StatisticBySize):
        sized = statistic.at(n)
        ranks, keys, scores, unsettled = rank_tables(sized, y1, y2, under_truth)
        strength = sized.strength(*arms.table_of(keys), scores)
        if sized.scores_share_strengths:
            merged, _, strength, _ = rank_floats(strength)
            ranks, unsettled = merged[ranks], np.bincount(merged, unsettled) > 0
    else:
        probable = np.maximum(under_null, under_truth) > NEGLIGIBLE
        y1, y2, under_null, under_truth = (
            y1[probable],
            y2[probable],
            under_null[probable],
            under_truth[probable],
        )
        check_tables_asked(y1.size, statistic.one_at_a_time)
        ranks, _, strength, _ = rank_floats(statistic.value((y1, y2), n))
        unsettled = np.zeros(strength.size, dtype=bool)
    fpr_steps, tpr_steps = np.bincount(ranks, under_null), np.bincount(ranks, under_truth)
    omitted = 0.0 if y1.size == arms.tables else 4 * math.exp(_LOG_TAIL)
    error = omitted + float(tpr_steps[unsettled].max(initial=0))
    strength = np.minimum.accumulate(np.r_[np.inf, strength])
    return Curve(running_rate(fpr_steps), running_rate(tpr_steps), strength, error=error)
