"""A published text's figures, tables and claims, and the page that shows them."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from exactroc import Table, __version__
from exactroc.core import checks
from exactroc.core.isolation import Isolated
from exactroc.plot.style import INSTALL_HINT, can_plot
from exactroc.studies import page
from exactroc.studies.figures import FORMATS, save_figure
from exactroc.studies.folder import PAGE, publish

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_FIGURES = f"No figures were drawn, since {INSTALL_HINT}."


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


class Exhibit(NamedTuple):
    """A figure or a table. The docstring of the function that makes it is its caption, and `source`
    says which part of the published text it is.
    """

    make: Callable[[], Any]
    title: str
    source: str

    @property
    def caption(self) -> str:
        return " ".join((inspect.getdoc(self.make) or "").split())

    def section(self, name: str, suffix: str, body: str) -> str:
        return page.section(f"{name}.{suffix}", self.title, self.source, self.caption, body)


@dataclass(frozen=True, kw_only=True)
class Study(Isolated):
    """The page opens with the `finding` and the `main_figures`. One of the tables is "claims", and
    `headings` are what the page calls the columns of the others.
    """

    command: str
    title: str
    citation: str
    finding: str
    main_figures: tuple[str, ...]
    figures: Mapping[str, Exhibit]
    tables: Mapping[str, Exhibit]
    headings: Mapping[str, str]

    def figure(self, name: str) -> Figure:
        """The matplotlib figure of this name, one of `FIGURES`."""
        figure: Figure = self.figures[checks.choice("name", name, self.figures)].make()
        return figure

    def table(self, name: str) -> Table:
        """The table of this name, one of `TABLES`."""
        table: Table = self.tables[checks.choice("name", name, self.tables)].make()
        return table

    def _table_section(self, name: str, table: Table, folder: Path) -> str:
        table.to_csv(folder / f"{name}.csv")
        is_claims = name == "claims"
        body = page.claims_table(table) if is_claims else page.number_table(table, self.headings)
        return self.tables[name].section(name, "csv", body)

    def _figure_section(self, name: str, folder: Path, format: str) -> str:
        figure, exhibit = self.figure(name), self.figures[name]
        shown = "png" if format == "pdf" else format  # a page cannot show a PDF as an image
        for suffix in {shown, format}:
            save_figure(figure, folder / f"{name}.{suffix}")
        image = page.image(f"{name}.{shown}", exhibit.caption, figure.get_figwidth())
        return exhibit.section(name, format, image)

    def _page(self, folder: Path, drawn: Sequence[str], format: str) -> str:
        """Write the tables and the figures into an empty folder, and give the page."""
        tables = {name: self.table(name) for name in self.tables}
        shown = {name: self._table_section(name, table, folder) for name, table in tables.items()}
        figures = {name: self._figure_section(name, folder, format) for name in drawn}
        main = [figures.pop(name) for name in self.main_figures if name in figures]
        listed = {
            "Claims and tables": [(f"{k}.csv", *e[1:]) for k, e in self.tables.items()],
            "Figures": [(f"{k}.{format}", *self.figures[k][1:]) for k in drawn],
        }
        cited = f"{self.citation} Recomputed by exactroc {__version__}."
        parts = [
            f'<p class="source">{page.prose(cited)}</p>',
            f'<p class="finding">{page.prose(self.finding)}</p>',
            page.tally(tables["claims"]),
            *(
                ['<div class="main">', *main, "</div>"]
                if drawn
                else [f"<p>{page.prose(_NO_FIGURES)}</p>"]
            ),
            page.contents(listed),
            *("<h2>Claims</h2>", shown.pop("claims")),
            *(["<h2>More figures</h2>", *figures.values()] if figures else []),
            *("<h2>Tables</h2>", *shown.values()),
        ]
        return page.document(self.title, parts)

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
            text = self._page(Path(scratch), drawn, format)
            files = {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir())}
        publish(folder, self.command, text, files, force=force)
        written = f"Wrote {len(self.tables)} tables and {len(drawn)} figures: open {folder / PAGE}"
        return written if drawn else f"{written}\n{_NO_FIGURES}"
