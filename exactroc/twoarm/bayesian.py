"""What the two Bayesian tests share."""

from typing import Any

from exactroc.core.densities import Beta
from exactroc.core.priors import Prior
from exactroc.numerics.arrays import Values, exp, unwrap
from exactroc.twoarm.base import TwoArmTest
from exactroc.twoarm.evidence import UPPER
from exactroc.twoarm.posterior import Priors

UNIFORM = Beta(1, 1)


class BayesianTest(TwoArmTest):
    """A test with an independent prior on each arm."""

    prior: Prior | tuple[Prior, Prior]

    @property
    def _priors(self) -> Priors:
        return Priors.of(self.prior)

    def chance_to_beat(self, y: Any, n: Any) -> Values:
        """P(θ1 > θ2 | y), the chance to beat control, under the arms' independent priors."""
        log_chance = self._on_data(lambda *data: self._priors.log_sides(*data, UPPER)[0], y, n)
        return unwrap(exp(log_chance.clip(max=0)))
