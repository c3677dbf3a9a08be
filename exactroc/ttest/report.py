"""A test's verdict on one data set, from the raw samples or from a published t."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.families.posterior import PosteriorTest
from exactroc.families.pvalue import PValueTest
from exactroc.families.rope import RopeTest
from exactroc.numerics.arrays import Floats
from exactroc.ttest.base import TTest
from exactroc.ttest.estimate import GroupSummary, pooled_estimate, t_of, welch_estimate
from exactroc.ttest.model import MAX_T
from exactroc.ttest.model_beyond_t import ModelOfEstimates, RawScaleModel, WelchModel


@dataclass(frozen=True, repr=False)
class Report(Result):
    """What a test makes of one data set.

    Attributes
    ----------
    test : Test
        The test, with the `groups` and `ratio` of the data. Give it to the verbs with n = `n1`.
    t, df : float
        With a known variance, t is z and df is inf. For Welch's test they are Welch's.
    n1 : int
    n2 : int or None
    d : float
        The observed Cohen's d, t/√N. For Welch's test its unit is √((s₁² + s₂²)/2).
    decision : Decision
    pvalue, bf10, log_bf10, interval, probability
        Those that the test has; the others are None. The interval is for d, or with `scale="raw"`
        for the mean or the difference of means, less `mu`.
    """

    test: TTest
    t: float
    df: float
    n1: int
    n2: int | None
    d: float
    decision: Decision
    pvalue: float | None = None
    bf10: float | None = None
    log_bf10: float | None = None
    interval: tuple[float, float] | None = None
    probability: float | None = None

    def _summary(self) -> Summary:
        names = ("t", "df", "d", "pvalue", "bf10", "log_bf10", "interval", "probability")
        facts = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        sizes = f"n = {self.n1}" if self.n2 is None else f"n1 = {self.n1}, n2 = {self.n2}"
        return Summary(f"{self.test}, {sizes}", facts | {"decision": self.decision.name.lower()})


def _checked_test(test: Any) -> TTest:
    if not isinstance(test, TTest):
        raise TypeError(checks.complaint("test", test, "a test from exactroc.ttest"))
    return test


def _findings(test: TTest, outcome: Any, n: int) -> dict[str, Any]:
    """What an analyst would report, by name."""
    if isinstance(test, PValueTest):
        return {"pvalue": test.pvalue(outcome, n)}
    if isinstance(test, BayesFactorTest):
        return {"bf10": test.bf10(outcome, n), "log_bf10": test.log_bf10(outcome, n)}
    if isinstance(test, PosteriorTest):
        return {"probability": test.probability(outcome, n)}
    return {"interval": test.interval(outcome, n)} if isinstance(test, RopeTest) else {}


def _with_sizes(test: TTest, n1: int, n2: int | None = None) -> TTest:
    return test if n2 is None else test.replace(groups=2, ratio=Fraction(n2, n1))


def _report(test: TTest, outcome: Any, n1: int, t: float, df: float, d: float) -> Report:
    n2, decision = test.model.second_group_size(n1), test.decide(outcome, n1)
    return Report(test, t, df, n1, n2, d, decision, **_findings(test, outcome, n1))


@isolated
def from_t(test: TTest, t: float, n1: int, n2: int | None = None) -> Report:
    """Apply a test to a t statistic and its group sizes.

    Parameters
    ----------
    test : a test from exactroc.ttest
        Not Welch's test or a ROPE with `scale="raw"`, which need `from_samples`.
    t : float
        Student's t, with a pooled variance for two groups.
    n1 : int
    n2 : int, optional
        Group 2's size. It replaces the test's `groups` and `ratio`, which otherwise hold.

    Examples
    --------
    A paper reports t(53) = −1.2 for groups of 15 and 40. Is that evidence of no effect?

    >>> from exactroc import ttest
    >>> report = from_t(ttest.BayesFactor(3), -1.2, 15, 40)
    >>> round(report.bf10, 3), report.decision
    (0.531, Decision.UNDECIDED)
    """
    test, t, n1 = _checked_test(test), float(checks.number("t", t)), checks.integer("n1", n1)
    test = _with_sizes(test, n1, None if n2 is None else checks.integer("n2", n2))
    sizes = test.model.sizes(test.model.checked([n1]))
    return _report(test, t, n1, t, float(sizes.df[0]), t / float(sizes.root_n[0]))


def _checked_sample(name: str, values: Any) -> Floats:
    sample = checks.reals(name, values)
    if sample.ndim != 1 or not sample.size:
        raise ValueError(checks.complaint(name, values, "a one-dimensional array of observations"))
    return sample


def _summaries(
    samples: list[Floats], paired: bool, must_vary: bool
) -> tuple[list[GroupSummary], int]:
    """The groups in units of a power of two, which keeps squares within range, and its exponent."""
    exponent = math.frexp(max(np.abs(sample).max() for sample in samples))[1]
    samples = [np.ldexp(sample, -exponent) for sample in samples]
    if paired:
        samples = [samples[0] - samples[1]]
    elif len(samples) == 2:  # a shared offset would cost the difference of means its digits
        samples = [sample - samples[0][0] for sample in samples]
    # 1.1 − 1.0 and 2.1 − 2.0 differ, but only by the rounding of what was typed.
    if must_vary and all(np.ptp(sample) <= paired * np.finfo(float).eps for sample in samples):
        name = "x − y" if paired else " or ".join("xy"[: len(samples)])
        raise ValueError(f"{name} must vary, or t is undefined, but the values are all the same")
    return [GroupSummary(len(s), s.mean(), len(s) * s.var()) for s in samples], exponent


def _welch_d(groups: list[GroupSummary]) -> float:
    mean_variance = sum(group.sum_of_squares / (group.n - 1) for group in groups) / 2
    return float((groups[0].mean - groups[1].mean) / math.sqrt(mean_variance))


@isolated
def from_samples(
    test: TTest,
    x: Any,
    y: Any = None,
    *,
    paired: bool = False,
    mu: float = 0,
    sigma: float | None = None,
) -> Report:
    """Apply a test to raw observations. The effect is the mean of x, or of x minus that of y.

    Parameters
    ----------
    test : a test from exactroc.ttest
    x : array
    y : array, optional
        A second group, whose size replaces the test's `groups` and `ratio`.
    paired : bool
        Test the differences x − y as one sample.
    mu : float
        The mean, or difference of means, that counts as no effect. The test's `null` is a d. A
        ROPE with `scale="raw"` is measured from `mu`, and so is its interval.
    sigma : float, optional
        The standard deviation, for a test with `known_variance=True`.

    Examples
    --------
    >>> from exactroc import ttest
    >>> before, after = [12.1, 14.3, 11.8, 13.5, 12.9], [13.0, 14.9, 12.1, 14.6, 13.2]
    >>> report = from_samples(ttest.PValue(), after, before, paired=True)
    >>> round(report.t, 3), round(report.pvalue, 4)
    (4.0, 0.0161)
    """
    if _checked_test(test).known_variance != (sigma is not None):
        allowed = "given for a test with known_variance=True, and only then"
        raise ValueError(checks.complaint("sigma", sigma, allowed))
    sigma = None if sigma is None else float(checks.number("sigma", sigma, 0))
    samples = [_checked_sample("x", x) - float(checks.number("mu", mu))]
    samples += [] if y is None else [_checked_sample("y", y)]
    paired = checks.flag("paired", paired)
    if paired and (y is None or len(samples[0]) != len(samples[1])):
        raise ValueError(checks.complaint("y", y, "as long as x when paired=True"))
    sizes = [len(sample) for sample in samples[paired:]]
    if len(sizes) < test.groups:
        allowed = "one with groups=1 for one sample or pairs"
        raise ValueError(checks.complaint("test", test, allowed))
    welch = isinstance(test.model, WelchModel)
    if welch and min(sizes) < 2:
        name, values = ("x", x) if sizes[0] < 2 else ("y", y)
        raise ValueError(
            checks.complaint(name, values, "two or more observations for Welch's test")
        )
    test = _with_sizes(test, *sizes)
    groups, exponent = _summaries(samples, paired, must_vary=sigma is None)
    estimate = welch_estimate(groups) if welch else pooled_estimate(groups, sigma)
    # Only a known σ, or a ROPE in the data's units, needs the estimate back in those units.
    if sigma is not None or isinstance(test.model, RawScaleModel):
        for name in ("effect", "standard_error") if sigma is None else ("effect",):
            with np.errstate(over="ignore"):
                estimate[name] = np.ldexp(estimate[name], exponent)
    t = float(checks.number("t", float(t_of(estimate)), -MAX_T, MAX_T))
    d = _welch_d(groups) if welch else t * math.sqrt(sum(1 / n for n in sizes))
    outcome = estimate if isinstance(test.model, ModelOfEstimates) else t
    return _report(test, outcome, sizes[0], t, float(estimate["df"]), d)
