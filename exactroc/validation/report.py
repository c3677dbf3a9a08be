"""What the two kinds of check have in common."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.core.display import Result
from exactroc.core.protocols import Test
from exactroc.core.table import Table, column
from exactroc.numerics.arrays import Ints
from exactroc.validation.sheet import Sheet

_SHOWN_SUSPECTS = 6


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
    _sheet: Sheet | None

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
    def _beside(self) -> dict[str, Any]:
        """The exact results, for each row of the input."""

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the user's table with the exact results beside it; with no such table, `.table`."""
        if self._sheet is None:
            self.table.to_csv(path)
        else:
            self._sheet.write(path, self._beside())

    def _source(self, tests: Sequence[Test], which: Ints, rows: Any) -> dict[str, Any]:
        """Where these rows stand in the user's table, if there is one, and their tests."""
        if self._sheet is None:
            return {}
        used, each = np.unique(which[rows], return_inverse=True)
        return {"row": self._sheet.rows[rows], "test": column(repr(tests[i]) for i in used)[each]}

    @staticmethod
    def _printed(table: Table) -> Table:
        """Without row numbers, so that the report is the same however a file was saved."""
        return Table({name: values for name, values in table.items() if name != "row"})

    def _suspect_lines(self) -> list[str]:
        lines = []
        for method, names in self.diagnosis.items():
            shown = names[:_SHOWN_SUSPECTS] or ["none of the familiar mistakes explains it"]
            lead = f"{method}: " if self._sheet else ""
            lines += [lead + "or " * bool(rank) + name for rank, name in enumerate(shown)]
        return lines
