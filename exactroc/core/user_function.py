"""A user's function of (outcome, n): calling it, and checking what it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core import checks
from exactroc.core.decision import Decision

_BOOLEANS = {bool, np.bool_}


def take(outcome: Any, rows: Any) -> Any:
    """Some of an array of outcomes, or of a pair of arrays (y1, y2)."""
    return tuple(arm[rows] for arm in outcome) if isinstance(outcome, tuple) else outcome[rows]


def listed(outcome: Any) -> list[Any]:
    """Each outcome in Python numbers: y, t or (y1, y2)."""
    if isinstance(outcome, tuple):
        return list(zip(*(arm.tolist() for arm in outcome), strict=True))
    return list(outcome.tolist())


def count_of(outcome: Any) -> int:
    return len(outcome[0] if isinstance(outcome, tuple) else outcome)


def _copy(outcome: Any, dtype: type | None) -> Any:
    """The function may change its arguments in place."""
    if isinstance(outcome, tuple):
        return tuple(np.array(arm, dtype) for arm in outcome)
    return np.array(outcome, dtype)


@dataclass(frozen=True, eq=False)
class UserFunction:
    """It is asked about flat arrays of outcomes: one by one, or all at once if `vectorized`."""

    name: str
    function: Callable[..., Any]
    vectorized: bool

    def __post_init__(self) -> None:
        if not callable(self.function):
            allowed = "a function of (outcome, n)"
            raise TypeError(checks.complaint(self.name, self.function, allowed))
        checks.flag("vectorized", self.vectorized)

    def _call_at(self, outcome: Any, n: Any, index: int) -> str:
        (shown,) = listed(take(outcome, [index]))
        return f"{self.name}({shown}, {n[index] if np.ndim(n) else n})"

    def _one_by_one(self, outcome: Any, n: Any) -> list[Any]:
        answers: list[Any] = []
        try:
            for each, size in zip(listed(outcome), n.tolist(), strict=True):
                answers.append(self.function(each, size))
        except Exception as error:
            error.add_note(f"raised by {self._call_at(outcome, n, len(answers))}")
            raise
        return answers

    def _on_arrays(self, outcome: Any, n: Any) -> Any:
        """Counts go in as floats, since in an integer array 2**n silently wraps round."""
        try:
            return self.function(_copy(outcome, float), _copy(n, float))
        except (TypeError, IndexError, ValueError):  # it may need integers, as indexing does
            return self.function(_copy(outcome, None), _copy(n, None))

    def _fails_on(self, outcome: Any, n: Any, rows: range) -> bool:
        try:
            self._on_arrays(take(outcome, rows), n[rows])
        except Exception:
            return True
        return False

    def _all_at_once(self, outcome: Any, n: Any) -> NDArray[Any]:
        try:
            answers = np.asarray(self._on_arrays(outcome, n))
        except Exception as error:
            rows = range(len(n))
            while len(rows) > 1:  # find an outcome that fails on its own
                first, second = rows[: len(rows) // 2], rows[len(rows) // 2 :]
                rows = first if self._fails_on(outcome, n, first) else second
            if self._fails_on(outcome, n, rows):
                error.add_note(f"raised by {self._call_at(outcome, n, rows[0])}")
            else:
                error.add_note(
                    f"raised by arrays of outcomes, from {self._call_at(outcome, n, 0)} on; "
                    f"with vectorized=True, {self.name} must take arrays"
                )
            raise
        if answers.shape != n.shape:
            raise ValueError(
                f"{self.name} must give one value for each outcome, got shape {answers.shape} for "
                f"the {len(n):,} outcomes from {self._call_at(outcome, n, 0)} on"
            )
        return answers

    def _answers(self, outcome: Any, n: Any) -> list[Any] | NDArray[Any]:
        """An array where it holds plain numbers, and otherwise a list."""
        if not count_of(outcome):
            return []
        n = np.broadcast_to(n, count_of(outcome))
        # An overflow may be harmless, and a NaN gets an error that says more than numpy's warning.
        with np.errstate(all="ignore"):
            if not self.vectorized:
                answers = self._one_by_one(outcome, n)
                if np.ndarray in set(map(type, answers)):  # np.where gives arrays of no dimension
                    return [a[()] if isinstance(a, np.ndarray) else a for a in answers]
                return answers
            array = self._all_at_once(outcome, n)
        return array if array.dtype.kind in "biuf" else list(array.tolist())

    def _complaint(self, allowed: str, answers: Any, outcome: Any, n: Any, index: int) -> str:
        answer = answers[index]
        shown = answer.item() if isinstance(answer, np.generic) else answer
        call = self._call_at(outcome, n, index)
        shown = " ".join(repr(shown).split())
        return f"{self.name} must give {allowed}, got {shown:.80} for {call}"

    def decisions(self, outcome: Any, n: Any) -> NDArray[Any]:
        """Booleans, or else each `Decision` as an integer."""
        answers = self._answers(outcome, n)
        allowed = "a boolean for every outcome or a Decision for every outcome"
        if isinstance(answers, np.ndarray):
            if answers.dtype == bool:
                return answers
            # np.where and np.select turn decisions into their integers.
            wrong = ~np.isin(answers, list(Decision))
            if not wrong.any():
                return answers.astype(np.int64)
            raise TypeError(self._complaint(allowed, answers, outcome, n, int(wrong.argmax())))
        kinds = set(map(type, answers))
        if kinds <= _BOOLEANS or kinds == {Decision}:
            return np.array(answers, dtype=bool if kinds <= _BOOLEANS else np.int64)
        expected = {Decision} if isinstance(answers[0], Decision) else _BOOLEANS
        index = next(i for i, answer in enumerate(answers) if type(answer) not in expected)
        raise TypeError(self._complaint(allowed, answers, outcome, n, index))

    def numbers(self, outcome: Any, n: Any, *, booleans: bool = False) -> NDArray[Any]:
        """Floats that are not NaN or, if `booleans` are allowed, those."""
        answers, allowed = self._answers(outcome, n), "one number for each outcome"
        kinds = {answers.dtype.type} if isinstance(answers, np.ndarray) else set(map(type, answers))
        for kind in kinds:
            if kind in _BOOLEANS | {Decision}:
                if booleans:
                    continue
                allowed = "a number (for a rule that gives booleans or decisions, use CustomTest)"
            elif issubclass(kind, Real | Decimal):
                continue
            index = next(i for i, answer in enumerate(answers) if type(answer) is kind)
            raise TypeError(self._complaint(allowed, answers, outcome, n, index))
        if kinds and kinds <= _BOOLEANS:
            return np.asarray(answers, dtype=bool)
        values = np.asarray(answers, dtype=float)
        if (missing := np.isnan(values)).any():
            allowed = "a number that is not NaN"
            raise ValueError(self._complaint(allowed, answers, outcome, n, int(missing.argmax())))
        return values
