"""How sample sizes determine the distribution of t."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from exactroc.core import checks, limits
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.decimals import floor_of


@dataclass(frozen=True, eq=False)
class Sizes:
    """Flat arrays of √N and ν, where t is noncentral with λ = d·√N on ν degrees of freedom.

    N is n for one sample and n₁n₂/(n₁ + n₂) for two. ν is inf where the variance is known.
    """

    root_n: Floats
    df: Floats

    def __len__(self) -> int:
        return len(self.df)

    def __getitem__(self, rows: Any) -> "Sizes":
        return Sizes(self.root_n[rows], self.df[rows])

    def __hash__(self) -> int:
        return hash(self.root_n.tobytes())

    def __eq__(self, other: Any) -> bool:
        return np.array_equal(self.root_n, other.root_n) and np.array_equal(self.df, other.df)

    @property
    def known_variance(self) -> bool:
        return bool(np.isinf(self.df).any())

    @property
    def farthest(self) -> float:
        """The |t| up to which a region's edges are sought."""
        return 1e8 if self.known_variance else 1e12


@dataclass(frozen=True)
class Design:
    """One sample of n, or two groups of n and ceil(ratio·n)."""

    groups: int
    ratio: Fraction
    known_variance: bool

    @cached_property
    def n_range(self) -> tuple[int, int]:
        """The least n that leaves a degree of freedom, and the most that either group may hold."""
        second, first = self.ratio.as_integer_ratio()
        least = 1 if self.known_variance or second > first else 2
        return least, min(limits.MAX_N, limits.MAX_N * first // second)

    def checked(self, n: Any) -> Ints:
        least, most = self.n_range
        if isinstance(n, np.ndarray) and n.dtype == np.int64 and not n.ndim:
            n = int(n)  # which is checked far more quickly
        return checks.integers("n", n, least, most)

    def second_group(self, n: Ints) -> Ints:
        return -floor_of(-self.ratio, n)

    def sizes(self, n: Ints) -> Sizes:
        """The sizes for a flat array of checked n."""
        effective, df = n.astype(float), n - 1.0
        if self.groups == 2:
            other = self.second_group(n)
            effective, df = effective * other / (n + other), df + other - 1
        return Sizes(np.sqrt(effective), np.asarray(df + np.inf if self.known_variance else df))
