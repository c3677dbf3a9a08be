"""What the two Bayesian tests share."""

from typing import Any

from exactroc.core.densities import Beta
from exactroc.core.priors import Prior
from exactroc.numerics.arrays import Ints, Values, exp, unwrap
from exactroc.twoarm.base import TwoArmTest
from exactroc.twoarm.engine.lattice import Arms
from exactroc.twoarm.engine.statistic import UPPER
from exactroc.twoarm.priors import Priors

UNIFORM = Beta(1, 1)


class BayesianTest(TwoArmTest):
    """A test with an independent prior on each arm."""

    prior: Prior | tuple[Prior, Prior]

    @property
    def _priors(self) -> Priors:
        return Priors.of(self.prior)

    def chance_to_beat(self, y: Any, n: Any) -> Values:
        """P(θ1 > θ2 | y), the chance to beat control, under the arms' independent priors."""
        return unwrap(self._on_data(self._chance_to_beat, y, n))

    def _chance_to_beat(self, arms: Arms, y1: Ints, y2: Ints) -> Values:
        return exp(self._priors.log_sides(arms, y1, y2, UPPER)[0].clip(max=0))
