"""A study as a program carries it out: as it was meant, or with a mistake."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from exactroc.analysis.rates import rates
from exactroc.core.decision import Decision, Region
from exactroc.core.looks import Looks
from exactroc.core.priors import Prior
from exactroc.core.protocols import Test
from exactroc.engine.looks import ending_regions, rules_by_look
from exactroc.numerics.arrays import Floats, Ints, exp

_WEAKER = Region.UNDECIDED, Region.ACCEPT


def has_students_t(test: Test) -> bool:
    """False where variances are unequal or not pooled, so that t has another distribution."""
    return bool(getattr(test, "equal_var", True) and getattr(test, "sd_ratio", 1) == 1)


def pooled(test: Any) -> Any:
    """The same test with equal, pooled variances."""
    return test if has_students_t(test) else test.replace(equal_var=True, sd_ratio=1)


def needs_more_than_t(test: Test) -> bool:
    """Whether its decision also depends on the sample standard deviations."""
    return not getattr(test, "equal_var", True) or getattr(test, "scale", None) == "raw"


@dataclass(frozen=True)
class Reported:
    """What is written down for a p-value or Bayes factor v: scale·v^power, or its log."""

    log_scale: float = 0.0
    power: int = 1
    logged: bool = False

    def of(self, log_value: Floats) -> Floats:
        scaled = self.log_scale + self.power * log_value
        return np.asarray(scaled if self.logged else exp(scaled))

    def log_value_at(self, reported: float) -> float:
        """The inverse of `of`."""
        return self.power * ((reported if self.logged else math.log(reported)) - self.log_scale)


@dataclass(frozen=True)
class Procedure:
    """A test, and how a program departs from applying it to the data that it should.

    Attributes
    ----------
    reversed : bool
        Rejection and acceptance are swapped.
    stop_on : set of Decision, optional
        In place of the schedule's.
    sample : {"all", "fresh", "newest"}
        What a look tests: all the data so far, a new sample of that size, or the latest batch.
    n_is_total : bool
        n is shared between the two groups.
    effect_scale : float or None
        Multiplies the true d. None is a factor that is yet to be fitted.
    log_prior : float
        Added to its log-likelihood, where mistakes are ranked.
    """

    test: Test
    reversed: bool = False
    stop_on: frozenset[Decision] | None = None
    sample: Literal["all", "fresh", "newest"] = "all"
    n_is_total: bool = False
    effect_scale: float | None = 1.0
    reported: Reported = Reported()
    log_prior: float = 0.0

    def sizes(self, n: Ints) -> Ints:
        """Group 1's size, where the table says n."""
        if not self.n_is_total:
            return n
        second, first = getattr(self.test.model, "ratio", 1).as_integer_ratio()
        return np.floor(n * (first / (first + second)) + 1e-9).astype(np.int64)

    def plan(self, plan: Ints | Looks) -> Ints | Looks:
        if not isinstance(plan, Looks):
            return self.sizes(plan)
        stop_on = plan.stop_on if self.stop_on is None else self.stop_on
        return Looks(self.sizes(np.array(plan.ns)), stop_on=stop_on)

    def truth(self, theta: Any) -> Any:
        if self.effect_scale == 1:
            return theta
        if isinstance(theta, Prior) or self.effect_scale is None:
            raise ValueError("only a fixed effect can be scaled")
        return np.multiply(theta, self.effect_scale)

    def decide(self, outcome: Any, n: Ints) -> Ints:
        decided = self.test.decide(outcome, self.sizes(n))
        return np.asarray(-decided if self.reversed else decided)

    def values(self, outcome: Any, n: Ints) -> Floats:
        """The p-values or Bayes factors that it reports, along a first axis of length 1.

        Welch's p needs more than t. There the axis holds the two ends of its possible range.
        """
        test: Any = self.test
        n = self.sizes(n)
        if hasattr(test, "log_bf10"):
            return self.reported.of(test.log_bf10(outcome, n))[None]
        test = pooled(test)
        log_p = [test.log_pvalue(outcome, n)]
        if not getattr(self.test, "equal_var", True):  # its df is at least that of either group
            smaller = np.minimum(n, test.model.second_group(n))
            log_p.append(test.replace(groups=1, ratio=1).log_pvalue(outcome, smaller))
        return np.minimum(self.reported.of(np.array(log_p)), 1)

    def rejection_rate(self, plan: Ints | Looks, theta: Any) -> Floats:
        """P(reject), for sizes that broadcast against theta or for one schedule."""
        if isinstance(plan, Looks) and self.sample != "all":
            return self.rate_with_separate_samples(plan, theta, None)
        found = rates(self.test, self.plan(plan), self.truth(theta))
        return np.asarray(found.accept if self.reversed else found.reject)

    def rate_with_separate_samples(self, looks: Looks, theta: Any, other: Test | None) -> Floats:
        """P(reject) where no two looks share data; or P(`other` would, where the study ends).

        `other` is this test with another threshold.
        """
        if isinstance(theta, Prior) or np.asarray(theta).dtype == object:
            raise ValueError("under a design prior, the looks share their theta")
        test, truth = self.test, self.test.model.truth(theta)
        ns = np.diff(looks.ns, prepend=0) if self.sample == "newest" else np.array(looks.ns)
        if test.own_looks and self.sample == "newest":
            raise ValueError("a design with looks of its own knows no other sizes")
        total, going_on = np.zeros(()), np.ones(())
        for n, rule, ending in zip(
            ns, rules_by_look(test.decision_rule, looks), ending_regions(looks), strict=True
        ):
            chances = test.model.bind(rule, np.array(n)).under(truth)
            of = {region: chances.of(region)[..., 0] for region in Region}
            rejects = of[Region.REJECT_LOWER] + of[Region.REJECT_UPPER]
            event = rejects if other is None else rates(other, n, theta).reject
            # The event holds the strongest evidence. From strong to weak, a study rejects, is
            # undecided or accepts; so the event takes these in turn.
            stronger, ends = 0.0, 0.0
            for chance, region in ((rejects, Region.REJECT_UPPER), *((of[r], r) for r in _WEAKER)):
                if region in ending:
                    total = total + going_on * np.clip(event - stronger, 0, chance)
                    ends = ends + chance
                stronger = stronger + chance
            going_on = going_on * (1 - ends)
        return np.asarray(np.clip(total, 0, 1))
