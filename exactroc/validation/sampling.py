"""The distribution of an outcome at a fixed n, as a check of single studies needs it."""

from typing import Any

import numpy as np

from exactroc.core.protocols import Test
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation.counts import binomial_tail
from exactroc.validation.data_models import T_TEST, model_of_test
from exactroc.validation.procedure import has_students_t, pooled
from exactroc.validation.rows import trials_in


def rough_quantile(test: Test, n: Ints, theta: Floats, z: Floats) -> Floats:
    """The outcome that lies z standard deviations from its mean, in each arm."""
    if model_of_test(test) == T_TEST:
        sizes = pooled(test).model.sizes(n)
        shift = theta[:, 0] * sizes.root_n
        return np.asarray(shift + z * np.sqrt(1 + (shift**2 + z**2) / (2 * sizes.df)))[:, None]
    trials = trials_in(test, n)
    spread = np.sqrt(trials * theta * (1 - theta))
    return np.asarray(np.clip(np.floor(trials * theta + z[:, None] * spread), 0, trials))


def chance_of_t_up_to(test: Test, t: Floats, n: Ints, d: Floats) -> Floats:
    """P(T ≤ t), for flat arrays."""
    from exactroc.numerics import noncentral  # only t-tests need it

    if not has_students_t(test):
        raise ValueError(f"t is not Student's under {test}")
    model: Any = test.model
    sizes, finite = model.sizes(model.checked(n)), np.isfinite(t)
    chance = (t > 0).astype(float)
    shift = np.clip(d * sizes.root_n, -noncentral.LARGEST_SHIFT, noncentral.LARGEST_SHIFT)
    chance[finite] = np.exp(noncentral.log_tail(-t[finite], sizes.df[finite], -shift[finite]))
    return chance


def chance_up_to(test: Test, cuts: Floats, n: Ints, theta: Floats) -> Floats:
    """P(the outcome is at most the cut, in each arm). `cuts` and `theta` have an axis of arms."""
    if model_of_test(test) == T_TEST:
        return chance_of_t_up_to(test, cuts[:, 0], n, theta[:, 0])
    if not n.all():
        raise ValueError("an arm has no trials")
    trials = trials_in(test, n)
    counts = np.minimum(cuts, trials).astype(np.int64)
    return np.asarray(binomial_tail(counts, trials, theta, np.array(False)).prod(axis=1))


def is_possible(test: Test, outcomes: Any, n: Ints) -> Any:
    """Whether each outcome can come from a sample of its n."""
    if model_of_test(test) == T_TEST:
        return np.ones(n.size, dtype=bool)
    return (outcomes <= trials_in(test, n)).all(axis=1)
