"""Student's distribution applied to an estimate and its standard error: tests and intervals."""

import numpy as np

from exactroc.numerics.arrays import Floats, Values
from exactroc.numerics.noncentral import log_central_tail, upper_quantile
from exactroc.ttest.estimate import Estimates, t_of
from exactroc.ttest.tails import TailProbability


def critical_t(log_p: float, df: Floats) -> Floats:
    """The t whose upper tail has this log probability."""
    return upper_quantile(np.full(len(df), log_p), df, np.zeros(len(df)))


def t_interval(estimates: Estimates, log_p: float) -> Floats:
    """The lower and the upper limits, each of which leaves this log probability beyond it."""
    half_width = critical_t(log_p, estimates["df"]) * estimates["standard_error"]
    return np.array([estimates["effect"] - half_width, estimates["effect"] + half_width])


class TailProbabilityOfEstimate(TailProbability):
    """The same one-sided tests, each on t = (estimate − its end of H0) / standard error."""

    def value(self, estimates: Values, n: Values, /) -> Floats:
        by_side = [
            log_share - log_central_tail(sign * t_of(estimates, end), estimates["df"])
            for sign, end, log_share in self._sides
        ]
        return np.asarray(np.maximum.reduce(by_side))
