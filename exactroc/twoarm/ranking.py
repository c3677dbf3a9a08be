"""Tables in order of evidence: by floats where these are far enough apart, else precisely."""

from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactroc.numerics import precise
from exactroc.numerics.arrays import Bools, Floats, Ints, Values
from exactroc.twoarm.engine.statistic import Evidence

_SECONDS_FOR_TIES = 4  # by the evidence's own estimate, so that no result depends on a clock


class Ranking(NamedTuple):
    """Rank 0 is the strongest. Tables share a rank when their evidence is equal, or `unsettled`."""

    ranks: Ints  # of each table
    keys: Ints  # of one table of each rank
    scores: Floats  # of each rank
    unsettled: Bools  # the ranks whose tables agree in floats, and were not told apart


def _close_runs(score: Floats, error: Floats) -> Ints:
    """The first and last place of each run of falling scores whose order is in doubt."""
    floor = np.minimum.accumulate(score - error)[:-1]
    ceiling = np.maximum.accumulate((score + error)[::-1])[::-1][1:]
    close = (ceiling >= floor) & np.isfinite(score[1:]) & np.isfinite(score[:-1])
    return np.flatnonzero(np.diff(np.r_[False, close, False])).reshape(-1, 2)


def _affordable(runs: Ints, weights: Values, seconds: Values) -> Bools:
    """The runs that there is time for, heaviest first."""
    first, last = runs.T
    run_weights, run_seconds = (
        np.diff(np.r_[0, np.cumsum(v)][[first, last + 1]], axis=0)[0] for v in (weights, seconds)
    )
    chosen, left = np.zeros(len(runs), dtype=bool), float(_SECONDS_FOR_TIES)
    for index in np.argsort(-run_weights, kind="stable").tolist():
        if run_seconds[index] <= left:
            chosen[index], left = True, left - run_seconds[index]
    return chosen


def rank(evidence: Evidence, y1: Ints, y2: Ints, weights: Floats | None = None) -> Ranking:
    """Rank the tables. With `weights`, only the heaviest doubts are settled, for a few seconds."""
    arms = evidence.arms
    keys, back = np.unique(evidence.representatives(y1, y2)[0], return_inverse=True)
    score, _, error = evidence.scores(*arms.table_of(keys))
    order = np.argsort(-score)
    score, error = score[order], error[order]
    new, unsettled = np.r_[True, score[1:] != score[:-1]], np.zeros(keys.size, dtype=bool)
    runs = _close_runs(score, error)
    chosen = np.ones(len(runs), dtype=bool)
    if weights is not None and runs.size:
        seconds = evidence.precise_seconds * ~evidence.balanced(*arms.table_of(keys[order]))
        chosen = _affordable(runs, np.bincount(back, weights)[order], seconds)
    for first, last in runs[~chosen].tolist():
        new[first + 1 : last + 1], unsettled[first], score[first] = False, True, score[last]
    for first, last in runs[chosen].tolist():
        run = order[first : last + 1]
        tables = np.transpose(arms.table_of(keys[run])).tolist()
        values = [cmp_to_key(precise.compare)(evidence.precise(*table)) for table in tables]
        places = sorted(range(len(run)), key=values.__getitem__, reverse=True)
        new[first + 1 : last + 1] = [values[i] != values[j] for i, j in pairwise(places)]
        order[first : last + 1] = run[places]
    ranks = np.empty(keys.size, dtype=np.int64)
    ranks[order] = np.cumsum(new) - 1
    return Ranking(ranks[back], keys[order[new]], score[new], unsettled[new])
