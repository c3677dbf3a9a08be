"""A user's table as it was saved: named columns of cells, from a CSV file or from memory."""

import csv
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from exactroc.core import checks
from exactroc.core.table import Table
from exactroc.numerics.arrays import Ints

MAX_ROWS = 5_000_000
_MAX_BYTES = 10**9
_MOST_TITLE_LINES = 100
_DELIMITERS = ",;\t|"
_CHUNK = 2000


def key_of(heading: str) -> str:
    """'Prior A', 'prior.a' and 'Rate (%)' as prior_a, prior_a and rate."""
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


@dataclass(frozen=True)
class Column:
    """Each distinct cell once, as text or as a float, and which of them each row holds."""

    heading: str
    distinct: Sequence[Any]
    codes: Ints

    @classmethod
    def of(cls, heading: str, cells: Sequence[Any]) -> "Column":
        index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        return cls(heading, list(index), np.fromiter(map(index.__getitem__, cells), np.int64))


@dataclass(frozen=True)
class Sheet:
    """`rows` numbers the rows as the user sees them: for a file, by its lines."""

    columns: list[Column]
    rows: Ints
    delimiter: str = ","
    path: Path | None = None
    decimal_marks: set[str] = field(default_factory=set)

    def find(self, key: str) -> Column | None:
        found = [column for column in self.columns if key_of(column.heading) == key]
        if len(found) > 1:
            headings = " and ".join(repr(column.heading) for column in found)
            raise ValueError(f"the columns {headings} both mean {key}: rename or remove one")
        return found[0] if found else None

    def refuse(self, index: Any, cause: str) -> NoReturn:
        raise ValueError(f"row {self.rows[index]}: {cause}")

    def write(self, path: str | os.PathLike[str], added: dict[str, Any]) -> None:
        """The table in its own dialect, with further columns on the right."""
        if self.path and Path(path).exists() and self.path.samefile(path):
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
        own = [(c.heading, np.array(c.distinct, dtype=object)[c.codes]) for c in self.columns]
        columns: dict[str, Any] = {}
        for heading, values in (*own, *added.items()):
            names = itertools.chain([heading], (f"{heading}_{k}" for k in itertools.count(2)))
            columns[next(name for name in names if name not in columns)] = values
        Table(columns).to_csv(path, delimiter=self.delimiter.strip(" ") or ",")


def _header(lines: Iterator[str]) -> tuple[list[str], str, int]:
    """The first line that names a method column: its cells, its delimiter and its number."""
    blank = True
    for number, line in enumerate(itertools.islice(lines, _MOST_TITLE_LINES), start=1):
        blank = blank and not line.strip()
        delimiters = _DELIMITERS + " " * line.startswith('"')  # write.table's quoted names
        for delimiter in delimiters if "method" in line.lower() else "":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            keys = set(map(key_of, cells))
            if "method" in keys and keys & {"n", "threshold", "reps"}:
                return cells, delimiter, number
    if blank:
        raise ValueError("the file is empty")
    raise ValueError(
        "no header row was found: one line must name the columns, among them method and n, between"
        " commas, semicolons or tabs. Save a workbook, or UTF-16 text, as CSV UTF-8"
    )


def _records(
    lines: Iterator[str], header: list[str], delimiter: str, above: int
) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold data, numbered, and as wide as the header."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width, number = len(header), above + 1
    try:
        for cells in reader:
            # R repeats the header where a run was appended.
            if "".join(cells).strip() and cells != header:
                if len(cells) == width:
                    yield number, cells
                elif any(map(str.strip, cells[width:])):
                    raise ValueError(
                        f"row {number}: it has {len(cells)} cells, but the header has {width}. Is"
                        f" there a {delimiter!r} inside a value, or a row name with no heading?"
                    )
                elif not cells[0].startswith("#"):
                    yield number, (cells + [""] * width)[:width]
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {number}: a quotation mark is out of place ({error})") from None


def _read_file(path: Path) -> Sheet:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"the file must be at most {_MAX_BYTES:,} bytes: check it in parts")
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        try:
            header, delimiter, above = _header(file)
        except csv.Error as error:
            raise ValueError(f"the file is not CSV text ({error})") from None
        first = next(file, "")
        if re.match(r'"[0-9]+"', first) and first.count(delimiter) == len(header):
            header = ["", *header]  # write.table gives its row names no heading
        records = _records(itertools.chain([first], file), header, delimiter, above)
        rows: list[int] = []
        columns: list[list[str]] = [[] for _ in header]
        seen: dict[str, str] = {}  # equal cells share one string
        while chunk := list(itertools.islice(records, _CHUNK)):
            numbers, cells = zip(*chunk, strict=True)
            rows += numbers
            _check_length(len(rows))
            for column, values in zip(columns, zip(*cells, strict=True), strict=True):
                column += map(seen.setdefault, values, values)
    return Sheet(list(map(Column.of, header, columns)), np.array(rows), delimiter, path)


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise ValueError(f"the table must have at most {MAX_ROWS:,} rows: check it in parts")


def _cell(value: Any) -> Any:
    """Floats stay floats, which no decimal mark can make ambiguous."""
    return value if isinstance(value, float) and value == value else str(value)


def _from_memory(table: Any) -> Sheet:
    names = list(getattr(table, "columns", table))
    given = [table[name] for name in names]
    lengths = {name: len(v) for name, v in zip(names, given, strict=True) if checks.is_sequence(v)}
    if len(set(lengths.values())) > 1:
        raise ValueError(checks.complaint("the columns' lengths", lengths, "equal"))
    length = next(iter(lengths.values()), int(bool(names)))
    _check_length(length)
    columns = []
    for name, values in zip(names, given, strict=True):
        array = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
        if array.ndim > 1:
            raise ValueError(f"the column {name!r} must be given once, with one value in each row")
        array = np.broadcast_to(array, length)
        if array.dtype.kind in "iuf":
            distinct, codes = np.unique(array, return_inverse=True)
            # Through text, a float32 means the decimal that was typed.
            cells = distinct if array.dtype.kind != "f" else distinct.astype(str).astype(float)
            columns.append(Column(str(name), list(map(_cell, cells.tolist())), codes))
        else:
            columns.append(Column.of(str(name), list(map(_cell, array.tolist()))))
    return Sheet(columns, np.arange(1, length + 1))


def read_sheet(table: Any) -> Sheet:
    """A CSV path, a data frame or a dict of columns. An empty table is an error."""
    if isinstance(table, str | os.PathLike):
        sheet = _read_file(Path(table))
    elif hasattr(table, "columns") or hasattr(table, "keys"):
        sheet = _from_memory(table)
    else:
        allowed = "the path of a CSV file, a data frame or a dict of columns"
        raise TypeError(checks.complaint("table", table, allowed))
    if not sheet.rows.size:
        raise ValueError("the table has no rows, so there is nothing to check")
    return sheet
