"""True parameters, and the probabilities of regions under them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactroc.core.decision import REGIONS_OF, REJECTION, Decision, Region
from exactroc.numerics.arrays import Floats, log


class TrueParameter(ABC):
    """A checked `theta`: an array of parameter values, or one design prior."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """What `n` broadcasts against; () for one value or a prior."""

    @abstractmethod
    def items(self) -> list[Any]:
        """Each single theta as a user would pass it, in C order."""


class SingleTruth(TrueParameter):
    """A truth that is no array: a design prior, or a pair of them."""

    prior: Any

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    def items(self) -> list[Any]:
        return [self.prior]


TruthT = TypeVar("TruthT", bound=TrueParameter)


class RegionProbabilities(ABC):
    """The probability of ending in each region, under one truth."""

    # The engine's estimate of its absolute error, where it rests on quadrature or truncation.
    error: float = 0.0

    @abstractmethod
    def of(self, region: Region) -> NDArray[Any]:
        """P(the study ends at each look, in this region). The look axis is last."""

    def log_reject(self) -> Floats:
        """log P(reject), without the look axis. Override it to go on below underflow."""
        return np.asarray(log(sum(self.of(region).sum(axis=-1) for region in REJECTION)))


@dataclass(frozen=True)
class TabulatedProbabilities(RegionProbabilities):
    """A `RegionProbabilities` that was worked out for all regions at once."""

    by_region: Mapping[Region, NDArray[Any]]
    error: float = 0.0

    def of(self, region: Region) -> NDArray[Any]:
        return self.by_region[region]


class HasProbabilities(ABC, Generic[TruthT]):
    """Regions, or a stack of them, whose probabilities can be found."""

    @abstractmethod
    def under(self, truth: TruthT) -> RegionProbabilities:
        """The mass, whose shape is the plan's broadcast against the truth's, plus the look axis."""


@dataclass(frozen=True)
class Stack(HasProbabilities[TruthT]):
    """Several regions of one shape, along a new first axis."""

    parts: Sequence[HasProbabilities[TruthT]]

    def under(self, truth: TruthT) -> RegionProbabilities:
        masses = [part.under(truth) for part in self.parts]
        return _StackedMass(masses, max(mass.error for mass in masses))


@dataclass(frozen=True)
class _StackedMass(RegionProbabilities):
    masses: Sequence[RegionProbabilities]
    error: float = 0.0

    def of(self, region: Region) -> NDArray[Any]:
        return np.stack([mass.of(region) for mass in self.masses])

    def log_reject(self) -> Floats:
        return np.stack([mass.log_reject() for mass in self.masses])


def by_look(mass: RegionProbabilities, decision: Decision) -> NDArray[Any]:
    """P(the study ends at each look with this decision)."""
    first, *others = map(mass.of, REGIONS_OF[decision])
    return sum(others, first)
