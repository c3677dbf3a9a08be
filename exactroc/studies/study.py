"""A published text's figures, tables and claims, and the page that shows them."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from exactroc import Table, __version__
from exactroc.core import checks
from exactroc.plot.style import INSTALL_HINT, can_plot
from exactroc.studies.figures import FORMATS, save_figure
from exactroc.studies.folder import PAGE, publish

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS_SHOWN = 60
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .93rem }
th, td { border-bottom: 1px solid #ccc; padding: .3rem .7rem; text-align: left }
section { margin: 2.5rem 0; overflow-x: auto }
img { max-width: 100% }
"""


class Claim(NamedTuple):
    """What the text says, what exact computation gives, and whether they agree."""

    claim: str
    exact_result: str
    verdict: str


def verdict(*parts: Any) -> str:
    """From the truth of each part of a claim."""
    return "holds" if all(parts) else "holds in part" if any(parts) else "does not hold"


def listed(values: Any, spec: str = "") -> str:
    return ", ".join(format(value, spec) for value in values) or "none"


def from_rows(rows: Iterable[dict[str, Any]]) -> Table:
    every = list(rows)
    return Table({name: [row[name] for row in every] for name in every[0]})


def claims_table(claims: Sequence[Callable[[], Claim]]) -> Table:
    return from_rows(claim()._asdict() for claim in claims)


def _caption(exhibit: Callable[[], Any]) -> str:
    return " ".join((inspect.getdoc(exhibit) or "").split())


@dataclass(frozen=True)
class Study:
    """Each figure and table is a function, whose docstring is its caption."""

    command: str
    title: str
    citation: str
    figures: dict[str, Callable[[], Figure]]
    tables: dict[str, Callable[[], Table]]

    def figure(self, name: str) -> Figure:
        """The matplotlib figure of this name, one of `FIGURES`."""
        return self.figures[checks.choice("name", name, self.figures)]()

    def table(self, name: str) -> Table:
        """The table of this name, one of `TABLES`."""
        return self.tables[checks.choice("name", name, self.tables)]()

    def _table_section(self, name: str, folder: Path) -> str:
        table = self.table(name)
        table.to_csv(folder / f"{name}.csv")
        link = f'<a href="{name}.csv">{name}.csv</a>, {table.n_rows:,} rows'
        shown = table.to_html() if table.n_rows <= _MOST_ROWS_SHOWN else ""
        caption = escape(_caption(self.tables[name]))
        return f'<section id="{name}"><p>{caption} ({link})</p>\n{shown}</section>'

    def _figure_section(self, name: str, folder: Path, format: str) -> str:
        figure, caption = self.figure(name), escape(_caption(self.figures[name]))
        shown = "png" if format == "pdf" else format  # a page cannot show a PDF as an image
        for suffix in {shown, format}:
            save_figure(figure, folder / f"{name}.{suffix}")
        image = f'<img src="{name}.{shown}" alt="{caption}">'
        link = f'<a href="{name}.{format}">{name}.{format}</a>'
        return f'<section id="{name}">{image}\n<p>{caption} ({link})</p></section>'

    def write(
        self, folder: str | os.PathLike[str], *, format: str = "png", force: bool = False
    ) -> str:
        """Write every table and figure, and index.html. Gives a line that says what was written.

        It replaces only files that this study wrote and nobody has changed since. If another file
        is in the way, it writes nothing and raises FileExistsError, unless `force` is true.
        """
        checks.choice("format", format, FORMATS)
        checks.flag("force", force)
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        drawn = list(self.figures) if can_plot() else []
        with TemporaryDirectory() as scratch:
            tables = [self._table_section(name, Path(scratch)) for name in self.tables]
            figures = [self._figure_section(name, Path(scratch), format) for name in drawn]
            files = {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir())}
        missing = "" if drawn else f"No figures were drawn, since {INSTALL_HINT}."
        page = [
            f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>{self.title}</title>',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<style>{_STYLE}</style>\n<h1>{self.title}</h1>",
            f"<p>{escape(self.citation)} Recomputed by exactroc {__version__}.</p>",
            *("<h2>Claims and tables</h2>", *tables),
            *("<h2>Figures</h2>", *(figures or [f"<p>{escape(missing)}</p>"]), "</html>\n"),
        ]
        publish(folder, self.command, "\n".join(page), files, force=force)
        written = f"Wrote {len(tables)} tables and {len(drawn)} figures: open {folder / PAGE}"
        return f"{written}\n{missing}".strip()
