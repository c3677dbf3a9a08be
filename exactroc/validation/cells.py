"""What a sheet's cells mean: numbers in any local spelling, words, and blanks."""

import itertools
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.table import without_apostrophe
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.validation.sheet import Column, Sheet, key_of

_BLANKS = {"", "na", "n/a", "nan", "none", "null", "<na>", "#n/a", "-", "–", "—", "."}
_COMMON_BLANKS = frozenset({"", "NA", "NaN", "nan"})
_PLAIN = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[-+]?[0-9]{1,3})?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,'’\s])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")
_INFINITE = re.compile(r"[-+]?inf(inity)?")
_RATIO = re.compile(r"[0-9]{1,15}/[1-9][0-9]{0,14}")


def text_of(cell: Any) -> str:
    return without_apostrophe(str(cell).strip()).strip().lower().replace("−", "-")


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


def find_decimal_marks(sheet: Sheet, keys: Collection[str]) -> None:
    """Note the decimal marks of cells such as 0,05, which tell what 1,000 means."""
    for column in (c for c in sheet.columns if c.heading and key_of(c.heading) in keys):
        # A column is spelled one way, so a few of its cells tell.
        for cell in column.distinct[:1000]:
            if isinstance(cell, str) and len(found := _readings(text_of(cell).rstrip("% "))) == 1:
                sheet.decimal_marks.update(found)
    if not sheet.decimal_marks and sheet.delimiter == ",":
        sheet.decimal_marks.add(".")


def _marks_of(sheet: Sheet, column: Column) -> set[str]:
    return {"."} if column.heading is None else sheet.decimal_marks


def number(cell: Any, marks: set[str], in_percent: bool = False) -> float:
    """One cell. `marks` are the decimal marks that its table is known to use."""
    if isinstance(cell, float) and not in_percent:
        return cell
    text = text_of(cell)
    if text in _BLANKS:
        return math.nan
    if _INFINITE.fullmatch(text):
        return float(text)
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
    digits, _, exponent = meanings.pop().partition("e")
    return float(f"{digits}e{int(exponent or 0) - 2 * (in_percent or text.endswith('%'))}")


def each(sheet: Sheet, column: Column, read: Callable[[Any], Any]) -> Any:
    """`read` on every row. Its ValueError says what is allowed."""
    values = []
    for code, cell in enumerate(column.distinct):
        try:
            values.append(read(cell))
        except ValueError as error:
            row = np.argmax(column.codes == code)
            sheet.refuse(row, checks.complaint(column.name, cell, str(error)))
    return np.array(values)[column.codes]


def _plain_numbers(column: Column, marks: set[str]) -> Floats | None:
    """The distinct cells all at once, if each is a bare number: a million p-values may differ."""
    if isinstance(column.distinct, np.ndarray):
        return column.distinct.astype(float)
    if len(marks) != 1:
        return None
    blank = np.fromiter(map(_COMMON_BLANKS.__contains__, column.distinct), bool)
    values = np.full(blank.size, np.nan)
    try:
        text = "\n".join(itertools.compress(column.distinct, (~blank).tolist()))
        if re.search(rf"[^-+0-9eE\n{''.join(marks)}]", text):
            return None
        values[~blank] = np.array(text.replace(",", ".").split("\n"), dtype=float)
    except (TypeError, ValueError):
        return None
    return values


def numbers(sheet: Sheet, key: str) -> Floats:
    """A column of numbers, with NaN for a blank or where there is no such column."""
    if (column := sheet.find(key)) is None:
        return np.full(sheet.rows.size, np.nan)
    in_percent = "%" in column.name
    marks = _marks_of(sheet, column)
    if not in_percent and (plain := _plain_numbers(column, marks)) is not None:
        return plain[column.codes]
    return np.asarray(each(sheet, column, lambda cell: number(cell, marks, in_percent)))


def bounded_numbers(sheet: Sheet, key: str) -> tuple[Floats, Ints]:
    """A column of numbers, and the side of each: −1 for a cell such as <0.001, 1 for >100, or 0."""
    column = sheet.find(key)
    try:
        return numbers(sheet, key), np.zeros(sheet.rows.size, dtype=np.int64)
    except ValueError:
        assert column
    texts = [str(cell).strip() for cell in column.distinct]
    sides = np.array([text.startswith(">") - text.startswith("<") for text in texts])
    bare = replace(column, distinct=[text.lstrip("<>= ") for text in texts])
    return numbers(replace(sheet, columns=[bare]), key), sides[column.codes]


def is_blank(cell: Any) -> bool:
    return text_of(cell) in _BLANKS


def same_value(sheet: Sheet, cell: Any, setting: Any) -> bool:
    """Whether a cell says what a setting says, as a number or as a word."""
    try:
        return number(cell, sheet.decimal_marks) == number(setting, {"."})
    except ValueError:
        return _spelling(cell) == _spelling(setting)


def filled(sheet: Sheet, key: str) -> Column | None:
    """The column, unless it is blank throughout."""
    column = sheet.find(key)
    return None if column is None or all(map(is_blank, column.distinct)) else column


def require(sheet: Sheet, key: str, values: Floats, good: Bools, allowed: str) -> None:
    """Refuse the first row that is not good."""
    if not good.all():
        value, column = float(values[row := np.argmin(good)]), sheet.find(key)
        shown = "nothing" if math.isnan(value) else f"{value:.15g}"
        sheet.refuse(row, f"{column.name if column else key} must be {allowed}, got {shown}")


def integers(sheet: Sheet, key: str, low: int = 1) -> Ints:
    values = numbers(sheet, key)
    good = (values >= low) & (values <= limits.MAX_N) & (values == np.floor(values))
    require(sheet, key, values, good, f"a whole number from {low} to {limits.MAX_N:,}")
    return values.astype(np.int64)


def _spelling(word: Any) -> str:
    text = text_of(word)
    digit = re.fullmatch(r"\+?(-?[0-9])([.,]0*)?", text)
    return "" if text in _BLANKS else digit[1] if digit else re.sub(r"[\W_]", "", text)


def words(sheet: Sheet, key: str, meanings: Mapping[str, int], allowed: str) -> Ints:
    """A column of words as their meanings, whatever their case and punctuation. '' is a blank."""
    known = {_spelling(word): meaning for word, meaning in meanings.items()}

    def read(cell: Any) -> int:
        if (word := _spelling(cell)) not in known:
            raise ValueError(allowed)
        return known[word]

    if (column := sheet.find(key)) is None:
        return np.full(sheet.rows.size, known[""])
    return np.asarray(each(sheet, column, read))
