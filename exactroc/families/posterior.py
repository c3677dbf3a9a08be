"""Tests that compare the posterior probability of one side of the null with thresholds."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from scipy import special

from exactroc.core import checks
from exactroc.core.priors import Piece, Prior
from exactroc.core.rule import Rule
from exactroc.families.base import Tunable
from exactroc.numerics.arrays import Values, unwrap
from exactroc.numerics.decimals import (
    Number,
    as_decimal_fraction,
    exp_fraction,
    log_fraction,
)


@dataclass(frozen=True)
class _PartOfPrior(Prior):
    """Some pieces of a prior, not renormalised."""

    kept: tuple[Piece, ...]

    @property
    def pieces(self) -> tuple[Piece, ...]:
        return self.kept


def split_at_null(prior: Prior, null: Number, alternative: str) -> tuple[Prior, Prior]:
    """The prior under H0 and under H1. The ratio of their marginals is the posterior odds."""
    h0 = (-math.inf, null) if alternative == "greater" else (null, math.inf)
    inside = [part for piece in prior.pieces for part in piece.inside(*h0)]
    outside = [part for piece in prior.pieces for part in piece.outside(*h0)]
    under_null, under_alternative = (
        _PartOfPrior(tuple(part for part in parts if part.log_mass > -math.inf))
        for parts in (inside, outside)
    )
    if not (under_null.pieces and under_alternative.pieces):
        allowed = f"one with mass on both sides of null={null}"
        raise ValueError(checks.complaint("prior", prior, allowed))
    return under_null, under_alternative


def _odds(probability: Number) -> Fraction:
    return as_decimal_fraction(probability) / (1 - as_decimal_fraction(probability))


class PosteriorTest(Tunable):
    """Rejects when P(H1 | data) > threshold. Its statistic is the log of the posterior odds."""

    threshold_name = "threshold"
    cut_limits = (-700.0, 36.0)
    threshold: Number
    null: Number
    alternative: str
    accept_below: Number | None

    def _check_thresholds(self) -> None:
        checks.choice("alternative", self.alternative, ("less", "greater"))
        checks.store(self, threshold=checks.probability("threshold", self.threshold))
        if self.accept_below is not None:
            below = checks.number("accept_below", self.accept_below, 0, 1, closed=True)
            checks.store(self, accept_below=below and checks.probability("accept_below", below))

    def _build_rule(self) -> Rule:
        accept = None if self.accept_below is None else _odds(self.accept_below)
        rule = self._rule_of_bounds((_odds(self.threshold),) * 2, accept, strict=True)
        return replace(rule, accept=None) if accept == 0 else rule

    @property
    def null_range(self) -> tuple[Number, Number]:
        return self.null, self.null

    def probability(self, y: Any, n: Any) -> Values:
        """The posterior probability that the effect is above `null`; below it, for "less".

        The outcome y is a count, t, or a pair of counts. It broadcasts against n.
        """
        return unwrap(self.thresholds(self.strength(y, n)))

    @property
    def cut(self) -> float:
        return log_fraction(_odds(self.threshold))

    def log_thresholds(self, strength: Values) -> Values:
        return special.log_expit(strength)

    def threshold_at(self, strength: float) -> Fraction:
        return 1 / (1 + exp_fraction(-strength))
