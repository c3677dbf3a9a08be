"""What there is to draw of a test's regions, as plain arrays. Decisions are 1, 0 and −1."""

from typing import NamedTuple, TypeAlias

from exactroc.numerics.arrays import Values


class DecidedDistribution(NamedTuple):
    """The distribution of the outcome under the null, and the decision on each outcome."""

    x: Values
    height: Values
    decisions: Values
    xlabel: str
    ylabel: str


class DecisionMap(NamedTuple):
    """The decisions on an even grid of tables, from (0, 0) to `last`."""

    decisions: Values
    last: tuple[int, int]
    xlabel: str
    ylabel: str


class StoppingBands(NamedTuple):
    """For each decision, the (n, low, high) ranges of the outcome that lead to it."""

    ns: list[int]
    bands: dict[str, list[tuple[int, float, float]]]
    ylabel: str


Picture: TypeAlias = DecidedDistribution | DecisionMap | StoppingBands
