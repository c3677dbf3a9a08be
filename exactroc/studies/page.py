"""The parts of a study's index.html."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from html import escape
from importlib.resources import files

import numpy as np

from exactroc import Table

_MOST_ROWS_OPEN, _MOST_ROWS_SHOWN, _ROWS_OF_A_LONG_TABLE = 10, 60, 20
_PIXELS_PER_INCH = 100
# Each verdict's class in the style sheet, and a sign for those who cannot tell its colour.
_VERDICTS = {"holds": ("yes", "✓"), "holds in part": ("part", "≈"), "does not hold": ("no", "✗")}


def prose(text: str) -> str:
    """Text as HTML, with `names` in backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _badge(verdict: str, count: int | None = None) -> str:
    kind, sign = _VERDICTS.get(verdict, ("other", "•"))
    counted = "" if count is None else f": {count}"
    return f'<span class="verdict {kind}">{sign} {escape(verdict)}{counted}</span>'


def tally(claims: Table) -> str:
    counts = Counter(claims["verdict"])
    badges = (_badge(v, counts[v]) for v in dict.fromkeys([*_VERDICTS, *counts]) if counts[v])
    link = f'<a href="#{_anchor("claims.csv")}">{claims.n_rows} claims</a>'
    return f'<p class="tally">{link} {" ".join(badges)}</p>'


def claims_table(claims: Table) -> str:
    rows = "\n".join(
        f"<tr><td>{_badge(row['verdict'])}</td><td>{prose(row['claim'])}</td>"
        f"<td>{prose(row['exact_result'])}</td></tr>"
        for row in claims.rows()
    )
    head = "<thead><tr><th>Verdict</th><th>Claim</th><th>Exact result</th></tr></thead>"
    return f'<table class="claims">{head}\n{rows}\n</table>'


def number_table(table: Table, headings: Mapping[str, str]) -> str:
    """Under readable headings. A long table is folded, and of a very long one only the start."""
    last = table.n_rows if table.n_rows <= _MOST_ROWS_SHOWN else _ROWS_OF_A_LONG_TABLE
    shown = Table(
        {
            headings.get(name, name): np.where(cells, "yes", "") if cells.dtype == bool else cells
            for name, values in table.items()
            for cells in [values[:last]]
        }
    )
    html = f'<div class="numbers">{shown.to_html()}</div>'
    if table.n_rows <= _MOST_ROWS_OPEN:
        return html
    rows = f"all {last}" if last == table.n_rows else f"the first {last} of {table.n_rows:,}"
    return f"<details><summary>Show {rows} rows</summary>\n{html}</details>"


def image(file: str, caption: str, inches: float) -> str:
    """All are at one scale, so that their lettering is of one size."""
    width = round(_PIXELS_PER_INCH * inches)
    return f'<a href="{file}"><img src="{file}" width="{width}" alt="{escape(caption)}"></a>'


def _anchor(file: str) -> str:
    """A figure and a table may share a name."""
    name, suffix = file.split(".")
    return f"{name}-table" if suffix == "csv" else name


def section(file: str, title: str, source: str, caption: str, body: str) -> str:
    return (
        f'<section id="{_anchor(file)}"><h3>{escape(title)}</h3>\n'
        f'<p class="source">{escape(source)} · <a href="{file}">{file}</a></p>\n'
        f"<p>{prose(caption)}</p>\n{body}</section>"
    )


def contents(groups: Mapping[str, Iterable[tuple[str, str, str]]]) -> str:
    """For each heading, the file, title and source of each section."""
    lists = []
    for heading, entries in groups.items():
        items = "\n".join(
            f'<li><a href="#{_anchor(file)}">{escape(title)}</a> '
            f"<small>{escape(source)}</small></li>"
            for file, title, source in entries
        )
        lists.append(f"<h3>{heading}</h3>\n<ul>{items}</ul>" if items else "")
    return f"<nav><h2>Contents</h2>\n{''.join(lists)}</nav>"


def document(title: str, parts: Iterable[str]) -> str:
    style = files(__package__).joinpath("page.css").read_text("utf-8")
    head = (
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<style>\n{style}</style>\n<h1>{escape(title)}</h1>",
    )
    return "\n".join([*head, *parts, "</html>\n"])
