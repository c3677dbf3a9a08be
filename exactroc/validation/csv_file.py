"""Finding the header and the rows in a CSV file, as R, pandas or a spreadsheet saved it."""

import csv
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from exactroc.core import limits

_MOST_TITLE_LINES = 100
_DELIMITERS = ",;\t| "
# With fewer rows in hand than this, the garbage collector is not set off.
_CHUNK = 200
_MOST_SHARED_CELLS = 10_000
_NUMBER = re.compile(r"\s*[-+]?[0-9]*[.,]?[0-9]+(e[-+]?[0-9]+)?\s*%?\s*", re.IGNORECASE)


class CsvFile(NamedTuple):
    """`rows` and `comments` hold line numbers."""

    header: list[str]
    columns: list[list[str]]
    rows: list[int]
    comments: list[int]
    delimiter: str


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _count_numbers(cells: list[str]) -> int:
    return sum(map(bool, map(_NUMBER.fullmatch, cells)))


def _find_header(lines: list[str], known: Callable[[str], bool]) -> tuple[int, str]:
    """The index and the delimiter of the line that names the most `known` columns."""
    candidates = []
    for index, (line, below) in enumerate(itertools.pairwise([*lines, ""])):
        for delimiter in _DELIMITERS:
            cells, following = _cells(line, delimiter), _cells(below, delimiter)
            names = {cell for cell in cells if cell.strip()}
            matches, numbers = sum(map(known, names)), _count_numbers(cells)
            above_data = len(following) - len(cells) in (0, 1) and _count_numbers(following) > 0
            # Any title has spaces in it, so they must be borne out by quotes or by the next line.
            if delimiter == " " and not (line.startswith('"') or above_data):
                continue
            if matches > 1 or (not numbers and (matches or len(names) > 1)):
                score = matches * (matches > 1), above_data, delimiter != " ", len(names), -index
                candidates.append((score, index, delimiter))
    if candidates:
        return max(candidates, key=lambda candidate: candidate[0])[1:]
    if not "".join(lines).strip():
        raise ValueError("the file is empty")
    raise ValueError(
        "no header row was found: one line must name the columns, between commas, semicolons or"
        " tabs"
    )


def _has_row_names(first: str, header: list[str], delimiter: str) -> bool:
    """R's write.table gives its row names no heading."""
    cells = _cells(first, delimiter)
    if len(cells) != len(header) + 1:
        return False
    # One cell too many may also come from a delimiter inside a value, or at the end of the line.
    if delimiter == "\t":
        return first.startswith('"') or bool(cells[-1].strip())
    return bool(re.match(r'"|[0-9]+ ' if delimiter == " " else r'"[0-9]+"', first))


def _is_comment(cells: list[str], width: int, delimiter: str) -> bool:
    """Whether a row that starts with # is a remark, and not the data of a run called #3."""
    if delimiter == " " and cells[0] == "#":
        return True
    numbers = _count_numbers(cells)
    return not numbers or (numbers == 1 and 2 * len(cells) <= width)


def _records(lines: Iterator[str], file: CsvFile, above: int) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold data, numbered, and as wide as the header."""
    header, delimiter = file.header, file.delimiter
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width, number = len(header), above + 1
    repeated = header, header[1:]  # R writes the header again where a run was appended
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()) and cells not in repeated:
                if cells[0].startswith("#") and _is_comment(cells, width, delimiter):
                    file.comments.append(number)
                elif len(cells) == width:
                    yield number, cells
                elif any(map(str.strip, cells[width:])):
                    raise ValueError(
                        f"row {number}: it has {len(cells)} cells, but the header has {width}. Is"
                        f" there a {delimiter!r} inside a value, or a row name with no heading?"
                    )
                else:
                    yield number, (cells + [""] * width)[:width]
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"row {number}: a quotation mark is out of place ({error})") from None


def read_csv(path: Path, known: Callable[[str], bool], most_rows: int) -> CsvFile:
    """The file's cells. Reading stops soon after `most_rows`."""
    if path.stat().st_size > limits.MAX_FILE_BYTES:
        raise ValueError(
            f"the file must be at most {limits.MAX_FILE_BYTES:,} bytes: check it in parts"
        )
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as text:
        top = list(itertools.islice(text, _MOST_TITLE_LINES + 1))
        if any("\0" in line for line in top):
            raise ValueError("the file is not CSV text: save a workbook, or UTF-16, as CSV UTF-8")
        try:
            index, delimiter = _find_header(top, known)
            header, below = _cells(top[index], delimiter), top[index + 1 :]
            if _has_row_names(next(filter(str.strip, below), ""), header, delimiter):
                header = ["", *header]
        except csv.Error as error:
            raise ValueError(f"the file is not CSV text ({error})") from None
        file = CsvFile(header, [[] for _ in header], [], [], delimiter)
        records = _records(itertools.chain(below, text), file, index + 1)
        seen: list[dict[str, str]] = [{} for _ in header]  # equal cells share one string
        while len(file.rows) <= most_rows and (chunk := list(itertools.islice(records, _CHUNK))):
            numbers, cells = zip(*chunk, strict=True)
            file.rows.extend(numbers)
            for column, own, values in zip(
                file.columns, seen, zip(*cells, strict=True), strict=True
            ):
                column += (
                    values if len(own) > _MOST_SHARED_CELLS else map(own.setdefault, values, values)
                )
    return file
