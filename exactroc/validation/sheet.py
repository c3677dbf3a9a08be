"""A user's table as it was saved: named columns of cells, from a CSV file or from memory."""

import itertools
import os
import re
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.files import same_file
from exactroc.core.looks import Looks
from exactroc.core.table import Table
from exactroc.numerics.arrays import Ints
from exactroc.validation.csv_file import read_csv

_SAMPLED_CELLS = 20_000
# The columns that a check adds for one result, a line for each, with any endings.
_ADDED = re.compile(r"exact_(rate.*\np_value|decision|value).*\nagrees.*")


def key_of(heading: str) -> str:
    """'Prior A', 'prior.a' and 'Rate (%)' as prior_a, prior_a and rate."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


@dataclass(frozen=True, eq=False)
class Column:
    """Its cells, which are `distinct[codes]`. `key` is the name that it is read under.

    A column with no `heading` is a setting that was given for every row.
    """

    heading: str | None
    key: str
    distinct: Any
    codes: Ints

    @classmethod
    def of(cls, heading: str, cells: Sequence[Any]) -> "Column":
        sample = cells[:: len(cells) // _SAMPLED_CELLS + 1]
        if (
            len(set(sample)) > 0.9 * len(sample) > _SAMPLED_CELLS / 4
        ):  # few repeat, as with p-values
            return cls(heading, key_of(heading), cells, np.arange(len(cells)))
        index = dict(zip(dict.fromkeys(cells), itertools.count()))
        codes = np.fromiter(map(index.__getitem__, cells), np.int64, len(cells))
        return cls(heading, key_of(heading), list(index), codes)

    @property
    def name(self) -> str:
        """What a message calls it."""
        return self.key if self.heading is None else self.heading.strip()


@dataclass(frozen=True)
class Sheet:
    """`rows` numbers the rows as the user sees them: for a file, by its lines."""

    columns: list[Column]
    rows: Ints
    delimiter: str = ","
    path: Path | None = None
    comments: Sequence[int] = ()
    decimal_marks: set[str] = field(default_factory=set)

    def find(self, key: str) -> Column | None:
        found = [column for column in self.columns if column.key == key]
        if len(found) > 1:
            headings = " and ".join(repr(column.heading) for column in found)
            raise ValueError(
                f"the columns {headings} both mean {key}: say which with --column {key}=HEADING"
            )
        return found[0] if found else None

    def refuse(self, index: Any, cause: str) -> NoReturn:
        raise ValueError(f"row {self.rows[index]}: {cause}")

    @property
    def own_columns(self) -> list[Column]:
        """Those that the user wrote: not settings, and not the results of an earlier check."""
        # A column that is read under two names is here twice.
        own = list({id(c.codes): c for c in self.columns if c.heading is not None}.values())
        names = [column.name for column in own]
        earlier: set[int] = set()
        for first, length in itertools.product(range(len(own)), (2, 3)):
            if _ADDED.fullmatch("\n".join(names[first : first + length])):
                earlier.update(range(first, first + length))
        return [column for index, column in enumerate(own) if index not in earlier]

    @property
    def headings(self) -> str:
        """For a message."""
        return ", ".join([repr(column.name) for column in self.own_columns if column.name][:30])

    def write(self, path: str | os.PathLike[str], added: dict[str, Any]) -> None:
        """The table in its own dialect, with further columns on the right."""
        if self.path and same_file(self.path, path):
            raise ValueError(
                checks.complaint("the output", str(path), "another file than the input")
            )
        if Path(path).suffix.lower() in (".xls", ".xlsx", ".ods"):
            raise ValueError(checks.complaint("the output", str(path), "a CSV file"))
        if self.delimiter != "," and self.decimal_marks == {","}:
            added = {
                name: [str(v).replace(".", ",") for v in values.tolist()]
                if values.dtype.kind == "f"
                else values
                for name, values in added.items()
            }
        own = [(c.heading, np.fromiter(c.distinct, object)[c.codes]) for c in self.own_columns]
        columns: dict[Any, Any] = {}
        for heading, values in (*own, *added.items()):
            names = itertools.chain([heading], (f"{heading}_{k}" for k in itertools.count(2)))
            columns[next(name for name in names if name not in columns)] = values
        Table(columns).to_csv(path, delimiter=self.delimiter.strip(" ") or ",")


def _is_list(value: Any) -> bool:
    many = isinstance(value, Sized) and getattr(value, "ndim", 1) > 0
    return many and not isinstance(value, str | Looks)


def as_cell(value: Any) -> Any:
    """Floats stay floats, which no decimal mark can make ambiguous. A list is a schedule."""
    if isinstance(value, str | Looks) or (isinstance(value, float) and value == value):
        return value
    return " ".join(map(str, value)) if _is_list(value) else str(value)


def _column_from_memory(name: str, values: Any, length: int) -> Column:
    if not _is_list(values):
        return Column(name, key_of(name), [as_cell(values)], np.zeros(length, dtype=np.int64))
    array = np.asarray(values) if hasattr(values, "__array__") else np.fromiter(values, object)
    if array.ndim > 1:
        raise ValueError(f"the column {name!r} must be given once, with one value in each row")
    if array.dtype.kind not in "iuf":
        return Column.of(name, list(map(as_cell, array.tolist())))
    distinct, codes = np.unique(array, return_inverse=True)
    if array.dtype.kind == "f" and array.itemsize < 8:
        distinct = distinct.astype(str).astype(float)  # the decimal that was typed
    return Column(name, key_of(name), distinct, codes)


def _from_memory(table: Any) -> Sheet:
    names = list(getattr(table, "column_names", getattr(table, "columns", table)))
    given = [table[name] for name in names]
    lengths = {name: len(v) for name, v in zip(names, given, strict=True) if _is_list(v)}
    if len(set(lengths.values())) > 1:
        raise ValueError(checks.complaint("the columns' lengths", lengths, "equal"))
    length = next(iter(lengths.values()), int(bool(names)))
    _check_length(length)
    columns = [_column_from_memory(str(k), v, length) for k, v in zip(names, given, strict=True)]
    return Sheet(columns, np.arange(1, length + 1))


def _check_length(rows: int) -> None:
    if not rows:
        raise ValueError("the table has no rows, so there is nothing to check")
    if rows > limits.MAX_TABLE_ROWS:
        raise ValueError(
            f"the table must have at most {limits.MAX_TABLE_ROWS:,} rows: check it in parts"
        )


def read_sheet(table: Any, known: Callable[[str], bool]) -> Sheet:
    """A CSV path, a data frame or a dict of columns. `known` headings show a file's header."""
    if isinstance(table, str | os.PathLike):
        file = read_csv(Path(table), known, limits.MAX_TABLE_ROWS)
        _check_length(len(file.rows))
        columns = list(map(Column.of, file.header, file.columns))
        return Sheet(columns, np.array(file.rows), file.delimiter, Path(table), file.comments)
    if hasattr(table, "columns") or hasattr(table, "keys"):
        return _from_memory(table)
    allowed = "the path of a CSV file, a data frame or a dict of columns"
    raise TypeError(checks.complaint("table", table, allowed))
