"""The posterior's highest-density set for Cohen's d against a region of practical equivalence."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from exactroc.core import checks
from exactroc.core.priors import Prior
from exactroc.numerics.arrays import Bools, Floats
from exactroc.numerics.decimals import Number
from exactroc.numerics.noncentral import BATCH
from exactroc.numerics.quadrature import in_batches
from exactroc.ttest.design import Sizes
from exactroc.ttest.effects import DEFAULT_PRIOR, checked_effect_prior
from exactroc.ttest.hdi import Posterior, PosteriorEvidence
from exactroc.ttest.rope import EffectRope


@dataclass(frozen=True, repr=False)
class HDIRope(EffectRope):
    """Rejects H0 when the HDI of d misses the ROPE, and accepts it when it lies inside.

    A posterior may have several modes. Decisions use its highest-density set, which may then have
    gaps; `interval` gives the set's hull.

    Parameters
    ----------
    rope : (low, high)
        In units of Cohen's d. One end may be infinite.
    level : float
    prior : Prior
        On d, with no point masses.
    accept_level : float, optional
        The level of the set that accepts; by default `level`.
    groups, ratio, known_variance
        As for `PValue`.

    Examples
    --------
    Does t = 3 from 40 pairs rule out a negligible effect?

    >>> test = HDIRope((-0.1, 0.1))
    >>> test.decide(3, 40), [round(limit, 3) for limit in test.interval(3, 40)]
    (Decision.REJECT, [0.124, 0.766])
    """

    rope: tuple[Number, Number]
    _: KW_ONLY
    level: Number = 0.95
    prior: Prior = DEFAULT_PRIOR
    accept_level: Number | None = None
    groups: int = 1
    ratio: Number = 1
    known_variance: bool = False

    def __post_init__(self) -> None:
        self._check_arguments()
        if any(piece.density is None for piece in checked_effect_prior("prior", self.prior).pieces):
            raise ValueError(checks.complaint("prior", self.prior, "one with no point masses"))

    @cached_property
    def evidence(self) -> PosteriorEvidence:
        return PosteriorEvidence(*self._ends, self.prior, outside=False)

    @cached_property
    def _containment(self) -> PosteriorEvidence:
        return PosteriorEvidence(*self._ends, self.prior, outside=True)

    def acceptance(self, sizes: Sizes) -> Floats:
        return self._containment.landscape(sizes).above(self._accept_cut, np.arange(len(sizes)))

    def _judge(self, t: Floats, sizes: Sizes) -> tuple[Bools, Bools]:
        reject = self.evidence.strength(t, sizes) > self.cut
        return reject, self._containment.strength(t, sizes) > self._accept_cut

    def _limits(self, t: Floats, sizes: Sizes) -> Floats:
        checks.reals("t", t, -sizes.farthest, sizes.farthest)
        return in_batches(
            lambda *data: Posterior(self.prior, *data).hull(self.cut), BATCH, t, sizes
        )
