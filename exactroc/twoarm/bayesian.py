"""What the Bayesian tests share."""

from typing import Any

from exactroc.core.densities import Beta
from exactroc.core.priors import Prior
from exactroc.core.statistic import UPPER
from exactroc.numerics.arrays import Ints, Values, exp, unwrap
from exactroc.twoarm.base import TableTest
from exactroc.twoarm.engine.statistic import checked_arms
from exactroc.twoarm.priors import Priors

UNIFORM = Beta(1, 1)


class BayesianTest(TableTest):
    """A test with an independent prior on each arm."""

    prior: Prior | tuple[Prior, Prior]

    @property
    def _priors(self) -> Priors:
        return Priors.of(self.prior)

    def chance_to_beat(self, y: Any, n: Any) -> Values:
        """P(θ1 > θ2 | y), the chance to beat control, under the arms' independent priors."""
        test, n = self.with_group_sizes(n)
        return unwrap(test.model.on_data(test._chance_to_beat, y, n))

    def _chance_to_beat(self, table: tuple[Ints, Ints], n: int) -> Values:
        arms = checked_arms(n, self.model.ratio, self._limits)
        return exp(self._priors.log_sides(arms, *table, UPPER)[0].clip(max=0))
