"""What a test can conclude, and the regions of outcomes that lead there."""

from collections.abc import Iterable
from enum import Enum, IntEnum
from typing import Any, NoReturn

from exactroc.core import checks
from exactroc.numerics.arrays import Ints, Values


class Decision(IntEnum):
    """A test's verdict on H0. Arrays of decisions hold the integer values.

    A decision has no truth value, since ACCEPT would otherwise count as true.

    Examples
    --------
    >>> Decision.REJECT == 1, Decision(-1)
    (True, Decision.ACCEPT)
    """

    REJECT = 1
    UNDECIDED = 0
    ACCEPT = -1

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"{self!r} is neither true nor false: compare it, as in decision == Decision.REJECT"
        )

    def __repr__(self) -> str:
        return f"Decision.{self.name}"

    __str__ = __repr__


class Region(Enum):
    """The four parts of a sample space: RL_y, RU_y, A_y and J_y."""

    REJECT_LOWER = "reject_lower"
    REJECT_UPPER = "reject_upper"
    ACCEPT = "accept"
    UNDECIDED = "undecided"

    @property
    def decision(self) -> Decision:
        return Decision[self.name.partition("_")[0]]


REJECTION = (Region.REJECT_LOWER, Region.REJECT_UPPER)
REGIONS_OF = {d: tuple(region for region in Region if region.decision == d) for d in Decision}


def as_decisions(codes: Ints) -> Values:
    """A `Decision` for a scalar, and integers for an array."""
    return Decision(int(codes)) if codes.ndim == 0 else codes


def checked_decision(name: str, value: Any, allowed: Iterable[Decision] = Decision) -> Decision:
    """A `Decision`, or its name in lower case."""
    options = {decision.name.lower(): decision for decision in allowed}
    key = value.name.lower() if isinstance(value, Decision) else value
    if not isinstance(key, str) or key not in options:
        words = " or ".join(f"{decision!r} ({word!r})" for word, decision in options.items())
        raise ValueError(checks.complaint(name, value, words))
    return options[key]
