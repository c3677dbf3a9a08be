"""The definition of a rate: take the decision on every outcome, and add up the probabilities.

With 3 flips of a 70% coin, and the rule "reject on 3 heads, accept on at most 1":

    y             0       1       2          3
    P(Y = y)      0.027   0.189   0.441      0.343
    decision      accept  accept  undecided  reject

so the rates are 0.343 to reject, 0.216 to accept, and 0.441 to decide nothing.

This is the code that runs for a user's rule, and for any statistic that is not declared monotone.
All else that the engines do is a shortcut, which tests/test_conformance.py holds to these sums.
"""

from typing import Any

import numpy as np

from exactroc.core.decision import Decision
from exactroc.core.protocols import ThresholdRange
from exactroc.core.rule import Rule
from exactroc.engine import zones
from exactroc.numerics.arrays import Bools, Floats, Ints


def zone_of_each(rule: Rule, outcome: Any, n: Any, above_null: Bools) -> Ints:
    """The zone of each outcome. The null parts the rejections into RL_y and RU_y."""
    decision = rule.decisions(outcome, n)
    rejection = np.where(above_null, zones.REJECT_UPPER, zones.REJECT_LOWER)
    otherwise = np.where(decision == Decision.ACCEPT, zones.ACCEPT, zones.UNDECIDED)
    return np.where(decision == Decision.REJECT, rejection, otherwise)


def sum_by_zone(zone: Ints, probability: Floats) -> Floats:
    """Σ P(outcome) over each zone, along a new first axis. The outcomes are the last axis."""
    return np.array([probability[..., zone == each].sum(axis=-1) for each in range(zones.COUNT)])


def threshold_range(strength: Floats, zone: Ints) -> ThresholdRange:
    """The strongest outcome that is kept, and the weakest that is rejected."""
    rejected = zones.DECISIONS[zone] == Decision.REJECT
    return ThresholdRange(
        kept=float(strength[~rejected].max(initial=-np.inf)),
        rejected=float(strength[rejected].min(initial=np.inf)),
    )
