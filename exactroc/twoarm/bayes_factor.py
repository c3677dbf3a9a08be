"""The Bayes factor on two arms."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from exactroc.core import checks, limits
from exactroc.core.marginal import Marginal, checked_proportion_prior
from exactroc.core.priors import Mixture, Prior
from exactroc.core.statistic import LOWER, SIDES, UPPER
from exactroc.families.bayes_factor import BayesFactorTest
from exactroc.numerics.decimals import Number
from exactroc.twoarm.bayesian import UNIFORM, BayesianTest
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import TableStatistic
from exactroc.twoarm.priors import AgainstCommon, Directional, checked_priors

_DIRECTIONS: dict[object, int] = {(-1, 0): UPPER, (0, 1): LOWER}


@dataclass(frozen=True, repr=False)
class BayesFactor(BayesianTest, BayesFactorTest):
    """Reject H0 when BF10 > threshold, and accept it when BF10 < accept_below.

    Under H1 the arms have independent priors. A tie is decided exactly, and is undecided.

    Parameters
    ----------
    threshold : float or (float, float)
        A pair gives the lower and the upper tail their own.
    prior : Beta, Mixture of Beta, or a pair of these
        One prior serves each arm.
    null : 0, (-1, 0) or (0, 1)
        0 is one common proportion. `(-1, 0)` is directional: θ1 > θ2 against θ1 ≤ θ2, so that with
        equal priors BF10 is the odds of beating control, and a threshold of 19 is a 95% chance.
    alternative : {"two-sided", "less", "greater"}
        One-sided, H1 keeps the priors' mass on that side of θ1 = θ2.
    accept_below : float, optional
        By default the least of the thresholds and their inverses. 0 never accepts.
    null_prior : prior on a proportion, optional
        The common proportion under `null=0`. By default `prior`, or the even mixture of a pair.
    ratio : float
        Arm 2 has ceil(ratio·n) trials.

    Examples
    --------
    A new page converts 130 of 1000 visitors, and the old one 100. It is very likely the better if
    they differ, but that they differ at all is far from clear:

    >>> test = BayesFactor(3)
    >>> round(test.chance_to_beat((130, 100), 1000), 3), round(test.bf10((130, 100), 1000), 3)
    (0.982, 0.325)
    """

    threshold: Number | tuple[Number, Number] = 3
    _: KW_ONLY
    prior: Prior | tuple[Prior, Prior] = UNIFORM
    null: Number | tuple[Number, Number] = 0
    alternative: str = "two-sided"
    accept_below: Number | None = None
    null_prior: Prior | None = None
    ratio: Number = 1

    def __post_init__(self) -> None:
        self._check_thresholds()
        self._check_ratio()
        null = (checks.pair if checks.is_sequence(self.null) else checks.number)("null", self.null)
        if null != 0 and null not in _DIRECTIONS:
            raise ValueError(checks.complaint("null", self.null, "0, (-1, 0) or (0, 1)"))
        checks.store(self, prior=checked_priors(self.prior), null=null)
        if null != 0 and SIDES[self.alternative] == -_DIRECTIONS[null]:
            raise ValueError(
                checks.complaint("alternative", self.alternative, f"outside null={null}")
            )
        if self.null_prior is not None:
            checked_proportion_prior("null_prior", self.null_prior)
            if null != 0:
                raise ValueError(
                    checks.complaint("null_prior", self.null_prior, "None unless null=0")
                )
            if all(part.high == 0 or part.low == 1 for part in self._common.parts):
                allowed = "one with mass besides 0 and 1"
                raise ValueError(checks.complaint("null_prior", self.null_prior, allowed))

    @property
    def _limits(self) -> limits.TableLimits:
        two_sided = self.alternative == "two-sided" and not checks.is_sequence(self.null)
        return limits.TWO_SIDED_BAYES_FACTOR if two_sided else limits.ONE_SIDED_BAYES_FACTOR

    @cached_property
    def _common(self) -> Marginal:
        prior = self.null_prior or self.prior
        if isinstance(prior, tuple):
            prior = prior[0] if prior[0] == prior[1] else Mixture(prior)
        return Marginal.of(prior)

    def _statistic_for(self, arms: Arms) -> TableStatistic:
        if self.null != 0:
            return Directional(arms, _DIRECTIONS[self.null], self._priors)
        return AgainstCommon(arms, SIDES[self.alternative], self._priors, self._common)
