"""A tidy table that needs no pandas."""

import csv
import html
import os
import re
from collections.abc import Iterator, Mapping
from decimal import MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.core.files import replacing
from exactroc.core.text import printable, with_long_fractions

_SHOWN_ROWS = 24
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_SIGNED_NUMBER = re.compile(r" *[-+]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)? *%? *")


def _six_digits(value: Fraction) -> str:
    if abs(value) > 1e-300:
        return f"{float(value):.6g}"
    context = Context(prec=6, Emin=MIN_EMIN, traps=[])  # where a float would be 0
    return f"{context.divide(Decimal(value.numerator), Decimal(value.denominator)):g}"


def show(value: object) -> str:
    """A value for people to read: floats to six significant digits, and None as a blank."""
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, Fraction) and value.denominator > 10**24:
        return f"a fraction near {_six_digits(value)}"
    if isinstance(value, tuple):
        return f"({', '.join(map(show, value))})"
    return "" if value is None else format(value)


def spreadsheet_safe(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if not isinstance(value, str) or not value.lstrip(" ").startswith(_FORMULA_STARTS):
        return value
    return value if _SIGNED_NUMBER.fullmatch(value) else f"'{value}"


def without_apostrophe(text: str) -> str:
    """The text that `spreadsheet_safe` was given."""
    protected = text.startswith("'") and text[1:].lstrip(" ").startswith(_FORMULA_STARTS)
    return text[1:] if protected else text


def column(values: Any) -> NDArray[Any]:
    """A one-dimensional array. Anything but plain numbers stays the objects that they are."""
    if isinstance(values, np.ndarray):
        return values
    items = list(values)
    if all(isinstance(item, int | float | np.number | np.bool_) for item in items):
        return np.array(items)
    return np.fromiter(items, dtype=object, count=len(items))


class Table(dict[str, NDArray[Any]]):
    """Named columns of equal length. It is a dict, so `pandas.DataFrame(table)` works.

    Examples
    --------
    >>> Table({"n": [20, 30], "reject": [0.126, 0.093]})
     n  reject
    20   0.126
    30   0.093
    """

    def __init__(self, columns: Mapping[str, Any]) -> None:
        super().__init__({name: column(values) for name, values in columns.items()})
        if len({len(values) for values in self.values()}) > 1:
            raise ValueError("columns must be of equal length")

    @property
    def n_rows(self) -> int:
        return len(next(iter(self.values()), ()))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict of Python values."""
        for row in zip(*(values.tolist() for values in self.values()), strict=True):
            yield dict(zip(self, row, strict=True))

    def to_csv(self, path: str | os.PathLike[str], *, delimiter: str = ",") -> None:
        """Write every digit, as UTF-8. Text stays text in a spreadsheet."""
        columns = [
            values.tolist()
            if values.dtype.kind in "biuf"
            else map(spreadsheet_safe, with_long_fractions(values))
            for values in self.values()
        ]
        with (
            replacing(path) as draft,
            draft.open("w", newline="", encoding="utf-8", errors="surrogateescape") as file,
        ):
            writer = csv.writer(file, delimiter=delimiter)
            writer.writerow(map(spreadsheet_safe, self))
            writer.writerows(zip(*columns, strict=True))

    def _cells(self, limit: int) -> list[list[str]]:
        """The header and the rows as text, without the middle of a long table."""
        half = limit // 2
        columns = []
        for name, values in self.items():
            if len(values) > limit:
                shown = [*values[:half].tolist(), "...", *values[-half:].tolist()]
            else:
                shown = values.tolist()
            columns.append([name, *map(show, shown)])
        return [list(row) for row in zip(*columns, strict=True)]

    def to_text(self, max_rows: int | None = None) -> str:
        cells = [list(map(printable, row)) for row in self._cells(max_rows or self.n_rows)]
        widths = [max(map(len, texts)) for texts in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)).rstrip() for row in cells]
        if max_rows and self.n_rows > max_rows:
            lines.append(f"[{self.n_rows:,} rows]")
        return "\n".join(lines)

    def to_html(self, max_rows: int | None = None) -> str:
        rows = []
        for index, row in enumerate(self._cells(max_rows or self.n_rows)):
            tag = "td" if index else "th"
            cells = "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in row)
            rows.append(f"<tr>{cells}</tr>")
        return "<table>\n" + "\n".join(rows) + "\n</table>"

    def __repr__(self) -> str:
        return self.to_text(_SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self.to_html(_SHOWN_ROWS)
