"""What a sheet's cells mean: numbers in any local spelling, words, and blanks."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.validation.sheet import Column, Sheet

_BLANKS = {"", "na", "n/a", "nan", "none", "null", "<na>", "#n/a", "-", "–", "—", "."}
_PLAIN = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,'’\s])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")
_RATIO = re.compile(r"[0-9]{1,15}/[1-9][0-9]{0,14}")


def _text(cell: Any) -> str:
    return str(cell).strip().lower().replace("−", "-")


def _readings(text: str) -> dict[str, str]:
    """The number in Python's spelling, under each decimal mark that it allows."""
    readings = {}
    if _PLAIN.fullmatch(text):
        readings = {mark: text.replace(",", ".") for mark in ".," if mark in text or text.isdigit()}
        readings = readings or dict.fromkeys(".,", text)
    if grouped := _GROUPED.fullmatch(text):
        digits = text.replace(grouped[1], "").replace(",", ".")
        marks = grouped[3][0] if grouped[3] else ".,".replace(grouped[1], "")
        readings |= dict.fromkeys(marks, digits)
    return readings


def find_decimal_marks(sheet: Sheet, keys: list[str]) -> None:
    """Note the decimal marks of cells such as 0,05, which tell what 1,000 means."""
    for column in filter(None, map(sheet.find, keys)):
        # A column is spelled one way, so a few of its cells tell.
        for cell in column.distinct[:1000]:
            if isinstance(cell, str) and len(found := _readings(_text(cell).rstrip("% "))) == 1:
                sheet.decimal_marks.update(found)
    if not sheet.decimal_marks and sheet.delimiter == ",":
        sheet.decimal_marks.add(".")


def _number(cell: Any, marks: set[str], in_percent: bool) -> float:
    if isinstance(cell, float) and not in_percent:
        return cell
    text = _text(cell)
    if text in _BLANKS:
        return math.nan
    if _RATIO.fullmatch(text):
        return float(Fraction(text) / (100 if in_percent else 1))
    readings = _readings(text.removesuffix("%").rstrip())
    meanings = set(readings.values())
    if len(meanings) > 1:
        meanings = {
            readings[mark] for mark in ({"."} if isinstance(cell, float) else marks or ".,")
        }
    if len(meanings) > 1:
        raise ValueError(f"one of {' or '.join(sorted(meanings))}: write it with no separator")
    if not meanings:
        raise ValueError("a number")
    digits = meanings.pop()
    return float(Decimal(digits).scaleb(-2) if in_percent or text.endswith("%") else digits)


def _each(sheet: Sheet, column: Column, read: Callable[[Any], Any]) -> Any:
    """`read` on every row. Its ValueError says what is allowed."""
    values = []
    for code, cell in enumerate(column.distinct):
        try:
            values.append(read(cell))
        except ValueError as error:
            row = np.argmax(column.codes == code)
            sheet.refuse(row, checks.complaint(column.heading.strip(), cell, str(error)))
    return np.array(values)[column.codes]


def numbers(sheet: Sheet, key: str) -> Floats:
    """A column of numbers, with NaN for a blank or where there is no such column."""
    if (column := sheet.find(key)) is None:
        return np.full(sheet.rows.size, np.nan)
    marks, in_percent = sheet.decimal_marks, "%" in column.heading
    return np.asarray(_each(sheet, column, lambda cell: _number(cell, marks, in_percent)))


def require(sheet: Sheet, key: str, values: Floats, good: Bools, allowed: str) -> None:
    """Refuse the first row that is not good."""
    if good.all():
        return
    if sheet.find(key) is None:
        headings = ", ".join(repr(column.heading) for column in sheet.columns[:30])
        raise ValueError(f"the table needs a column {key!r}; it has {headings}")
    value = float(values[row := np.argmin(good)])
    shown = "nothing" if math.isnan(value) else f"{value:.15g}"
    sheet.refuse(row, f"{key} must be {allowed}, got {shown}")


def integers(sheet: Sheet, key: str, low: int = 1) -> Ints:
    values = numbers(sheet, key)
    good = (values >= low) & (values <= checks.MAX_N) & (values == np.floor(values))
    require(sheet, key, values, good, f"a whole number from {low} to {checks.MAX_N:,}")
    return values.astype(np.int64)


def words(sheet: Sheet, key: str, meanings: Mapping[str, int], allowed: str) -> Ints:
    """A column of words as their meanings, whatever their case and punctuation. '' is a blank."""

    def spelling(word: Any) -> str:
        text = _text(word)
        number = re.fullmatch(r"\+?(-?[0-9])([.,]0*)?", text)
        return "" if text in _BLANKS else number[1] if number else re.sub(r"[\W_]", "", text)

    known = {spelling(word): meaning for word, meaning in meanings.items()}

    def read(cell: Any) -> int:
        if (word := spelling(cell)) not in known:
            raise ValueError(allowed)
        return known[word]

    if (column := sheet.find(key)) is None:
        blank = np.full(sheet.rows.size, np.nan)
        require(sheet, key, blank, np.array("" in known), allowed)
        return np.full(sheet.rows.size, known[""])
    return np.asarray(_each(sheet, column, read))


def rounding_of(rates: Floats) -> Floats:
    """How far each rate may lie from the one that was rounded to give it.

    Zeros get dropped from the end, so the column's longest values say how it was rounded: to
    decimals or to significant digits, whichever is coarser. A single digit is believed only of
    three or more values, since one or two may be round by chance.
    """
    distinct = np.unique(rates[rates > 0])
    exponents = np.minimum(np.floor(np.log10(distinct)), -1)

    def fewest(digits_before: Floats | int, least: int) -> int:
        for digits in range(least, 13):
            scaled = distinct * 10.0 ** np.minimum(digits - digits_before, 300)
            if np.all(np.abs(scaled - np.rint(scaled)) <= 1e-14 * scaled):
                return digits
        return 13

    least = 1 if np.sum(distinct < 1) >= 3 else 2
    decimals, significant = fewest(0, least), fewest(exponents + 1, least)
    magnitude = np.minimum(np.floor(np.log10(np.maximum(rates, 1e-300))), -1)
    return np.asarray(10.0 ** np.maximum(-decimals, magnitude + 1 - significant) / 2)
