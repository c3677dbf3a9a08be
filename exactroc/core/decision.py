"""What a test can conclude, and the regions of outcomes that lead there."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, IntEnum
from typing import Any, NoReturn

import numpy as np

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


def ask_rule(
    rule: Callable[..., Any],
    ys: Sequence[Any],
    ns: Sequence[int],
    track: Callable[[Sequence[Any]], Iterable[Any]] = iter,
) -> tuple[Ints, bool]:
    """A user's decisions as integers, and whether they were booleans (False accepts)."""
    answers = []
    try:
        for y, n in zip(track(ys), ns, strict=True):
            answers.append(rule(y, n))
    except Exception as error:
        error.add_note(f"raised by rule({ys[len(answers)]}, {ns[len(answers)]})")
        raise
    kinds = set(map(type, answers))
    if kinds <= {bool, np.bool_}:
        return np.where(np.array(answers, dtype=bool), 1, -1), True
    if kinds == {Decision}:
        return np.array(answers, dtype=np.int64), False
    expected: Any = Decision if isinstance(answers[0], Decision) else (bool, np.bool_)
    i = next(i for i, answer in enumerate(answers) if not isinstance(answer, expected))
    raise TypeError(
        "rule must give a boolean for every outcome or a Decision for every outcome, "
        f"got {answers[i]!r} for rule({ys[i]}, {ns[i]})"
    )
