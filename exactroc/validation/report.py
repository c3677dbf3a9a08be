"""What the kinds of check have in common."""

import os
import textwrap
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from exactroc.core.display import Result, Summary
from exactroc.core.protocols import Test
from exactroc.core.table import Table
from exactroc.validation.conditions import Conditions
from exactroc.validation.data_models import ONE_COUNT, T_TEST, model_of_test
from exactroc.validation.sheet import Sheet

_SHOWN_SUSPECTS = 6
SHOWN_MISMATCHES = 10
_LONGEST_NAME = 200  # a design lists a test for each look


class Source(NamedTuple):
    """The user's table, what it was taken to mean, and the result columns of a wide one."""

    sheet: Sheet
    conditions: Conditions
    results: list[str]


def _shortened(name: str) -> str:
    return textwrap.shorten(name, _LONGEST_NAME, placeholder=" ...")


def _data_of(test: Test) -> str:
    model = model_of_test(test)
    if test.model.groups == 1:
        return model.name if model == ONE_COUNT else "one sample"
    size = "each" if getattr(test.model, "ratio", 1) == 1 else "the first"
    return f"two {'groups' if model == T_TEST else 'arms'}, with n in {size}"


def _first_test(conditions: Conditions, rows: Any) -> str:
    which = conditions.which[rows]
    others = len({conditions.tests[i] for i in np.unique(which)}) - 1
    more = f" and {others:,} more test{'s' * (others > 1)}" if others else ""
    return _shortened(repr(conditions.tests[which[0]])) + more


def _reading(conditions: Conditions) -> str:
    data = " or ".join(dict.fromkeys(map(_data_of, conditions.tests[:1000])))
    reading = f"Read as {_first_test(conditions, slice(None))} on {data}"
    if schedules := list(dict.fromkeys(conditions.schedules)):
        reading += f", under {schedules[0]}" + " and other schedules" * (len(schedules) > 1)
    return reading


@dataclass(frozen=True, repr=False, eq=False)
class Check(Result):
    """The verdict of a check.

    Attributes
    ----------
    ok : bool
    diagnosis : dict
        For each method at fault, the familiar mistakes that explain it, the likeliest first.
    assumed : list of str
        Every default that was taken for something that the input left open.
    """

    diagnosis: dict[str, list[str]]
    assumed: list[str]
    _source: Source | None

    @property
    def ok(self) -> bool:
        """Whether the input agrees with the exact results."""
        return not self.diagnosis

    def __bool__(self) -> bool:
        return self.ok  # or `assert check_rates(...)` could never fail

    @property
    def suspects(self) -> list[str]:
        """The mistakes in `diagnosis`, as one list."""
        return list(dict.fromkeys(name for names in self.diagnosis.values() for name in names))

    @property
    @abstractmethod
    def table(self) -> Table: ...

    @abstractmethod
    def plot(self, ax: Any = None) -> Any: ...

    def _beside(self) -> dict[str, Any]:
        """The exact results, for each row of the input."""
        return {}

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the user's table with the exact results beside it; with no such table, `.table`."""
        if self._source is None:
            return self.table.to_csv(path)
        sheet, _, results = self._source
        endings, beside = [f"_{name}" for name in results] or [""], self._beside()
        added = {
            name + ending: np.split(values, len(endings))[index]
            for index, ending in enumerate(endings)
            for name, values in beside.items()
        }
        return sheet.write(path, added)

    def _report(self, verdict: str, facts: dict[str, object], table: Table | None) -> Summary:
        """A table's report opens with the test that it was taken to mean."""
        facts = {_shortened(name): fact for name, fact in facts.items()}
        if self._source is None:
            return Summary(verdict, facts, table)
        conditions = self._source.conditions
        if table is not None:
            # With no row numbers, the report is the same however a file was saved.
            hidden = {"row"} | ({"test"} if len(set(conditions.tests)) == 1 else set())
            hidden |= {"looks"} if len(set(conditions.schedule.tolist())) == 1 else set()
            table = Table({name: values for name, values in table.items() if name not in hidden})
        if len(conditions.methods) > 1:
            tests = [f"{m}: {_first_test(conditions, r)}" for m, r in conditions.methods.items()]
            facts = {"read as": tests} | facts
        return Summary(f"{_reading(conditions)}. {verdict}", facts, table)

    def _suspect_lines(self) -> list[str]:
        lines = []
        several = self._source and len(self._source.conditions.methods) > 1
        for method, names in self.diagnosis.items():
            shown = names[:_SHOWN_SUSPECTS] or ["none of the familiar mistakes explains it"]
            lead = f"{method}: " if several else ""
            lines += [lead + "or " * bool(rank) + name for rank, name in enumerate(shown)]
        return lines
