"""Which of the familiar mistakes would give the results that a program gave."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from exactroc.core.progress import tracked
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.numerics.beta import log_binomial_pmf
from exactroc.numerics.decimals import Proportion
from exactroc.validation.conditions import Conditions
from exactroc.validation.counts import Counts, cell_pvalues, pooled_pvalue
from exactroc.validation.mistakes import mistakes_across
from exactroc.validation.procedure import Procedure

# A mistake is tried on this many of the worst cells or outcomes before it is tried on the rest.
_SCREENED_CELLS, _SCREENED_OUTCOMES = 20, 50
# In a larger table it is tried on the worst cells and an even sample of the others.
_MOST_DIAGNOSED_CELLS = 4000
_MOST_FITTED_CELLS = 100
# The logs of the factors on d that are tried first, and the least that is worth naming.
_LOG_SCALES, _LEAST_LOG_SCALE = np.linspace(-4, 4, 11), 0.05

# function(procedures, which, rows) for those rows, where the i-th has procedures[which[i]].
RatesOf = Callable[[Sequence[Procedure], Ints, Ints], Floats]
WrongOf = Callable[[Sequence[Procedure], Ints, Ints], Bools]


def _candidates(
    conditions: Conditions, rows: Ints, names: Sequence[str] | None
) -> tuple[dict[str, list[Procedure]], Ints]:
    """Each mistake as made in the tests of these rows, and each row's index among those."""
    used, which = np.unique(conditions.which[rows], return_inverse=True)
    tests = [conditions.tests[index] for index in used]
    return mistakes_across(tests, names, sequential=bool(conditions.schedules)), which


def suspects_of_outcomes(
    conditions: Conditions, wrong: Ints, rows: Ints, wrong_of: WrongOf
) -> list[str]:
    """The mistakes that give the program's very results in all these rows."""
    names = None
    for stage in (wrong[:_SCREENED_OUTCOMES], rows):
        candidates, which = _candidates(conditions, stage, names)
        names = []
        for name, mistaken in candidates.items():
            try:
                if not wrong_of(mistaken, which, stage).any():
                    names.append(name)
            except (ValueError, TypeError):  # it is past its size limit, or needs other data
                continue
    return names or []


def _log_likelihood(counts: Counts, rate: Floats) -> float:
    rate = np.clip(rate, 1e-300, 1 - 1e-16)
    return float(
        log_binomial_pmf(counts.nearest(rate), counts.reps, Proportion(rate, 1 - rate)).sum()
    )


def _scaled(procedures: Sequence[Procedure], scale: float) -> list[Procedure]:
    return [replace(p, effect_scale=scale) if p.effect_scale is None else p for p in procedures]


def _fitted_scale(
    conditions: Conditions, counts: Counts, rows: Ints, name: str, rates_of: RatesOf
) -> float:
    """The factor on d under which these cells are likeliest; 1 if it changes nothing."""
    from scipy.optimize import minimize_scalar

    rows = np.union1d(rows[:_SCREENED_CELLS], rows[:: -(-rows.size // _MOST_FITTED_CELLS)])
    if rows.size < 2:  # any one rate can be fitted
        return 1.0
    candidates, which = _candidates(conditions, rows, [name])

    def misfit(log_scale: float) -> float:
        rate = rates_of(_scaled(candidates[name], math.exp(log_scale)), which, rows)
        return -_log_likelihood(counts.of(rows), rate)

    misfits, step = list(map(misfit, _LOG_SCALES)), _LOG_SCALES[1] - _LOG_SCALES[0]
    best = _LOG_SCALES[np.argmin(misfits)]
    if np.ptp(misfits) < 1e-6 or best == _LOG_SCALES[0]:  # there is no effect to scale
        return 1.0
    found = minimize_scalar(misfit, bounds=(best - step, best + step), options={"xatol": 1e-4}).x
    return math.exp(found) if abs(found) > _LEAST_LOG_SCALE else 1.0


def suspects_of_counts(
    conditions: Conditions,
    counts: Counts,
    rows: Ints,
    pooled: Ints | None,
    rates_of: RatesOf,
    alphas: tuple[float, float],
) -> list[str]:
    """The mistakes under which these cells, given worst first, would pass; the likeliest first."""
    stride = -(-rows.size // _MOST_DIAGNOSED_CELLS)
    fits: dict[str, float] | None = None
    scales: dict[str, float] = {}
    for stage in (rows[:_SCREENED_CELLS], rows[_SCREENED_CELLS::stride], pooled):
        if stage is None or not stage.size or fits == {}:
            continue
        candidates, which = _candidates(conditions, stage, list(fits) if fits else None)
        own, survivors = counts.of(stage), {}
        for name, mistaken in tracked(list(candidates.items()), "Trying familiar mistakes"):
            try:
                if name not in scales and any(each.effect_scale is None for each in mistaken):
                    scales[name] = _fitted_scale(conditions, counts, rows, name, rates_of)
                rate = rates_of(_scaled(mistaken, scales.get(name, 1)), which, stage)
            except (ValueError, TypeError):  # it is past its size limit, or takes no schedule
                continue
            if stage is pooled and pooled_pvalue(own, rate) <= alphas[1]:
                continue
            if cell_pvalues(own, rate).min() > alphas[0]:
                so_far = fits[name] if fits else mistaken[0].log_prior
                survivors[name] = so_far + _log_likelihood(own, rate)
        fits = survivors
    ranked = sorted((fits or {}).items(), key=lambda item: -round(item[1], 6))
    return [
        name
        if scales.get(name, 1) == 1
        else f"{name}, or another slip that makes d {scales[name]:.2g} times as large"
        for name, _ in ranked
    ]
