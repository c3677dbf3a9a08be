"""The table that `sweep` gives, and its figures."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.core.table import Table
from exactroc.plot import charts
from exactroc.plot.facets import Series, draw_series
from exactroc.plot.style import PALETTE, axes
from exactroc.plot.text import setting, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RESULTS = {
    "reject": "P(reject H0)",
    "reject_lower": "P(reject H0 in the lower tail)",
    "reject_upper": "P(reject H0 in the upper tail)",
    "accept": "P(accept H0)",
    "undecided": "P(undecided)",
    "fpr": "False positive rate",
    "lr_plus": "Positive likelihood ratio",
    "expected_n": "Expected n",
}
_THRESHOLDS = ("alpha", "threshold", "level")
_MOST_DEFAULT_PANELS, _MOST_PANELS = 12, 36
# A colour for each set of tests that differ only in their thresholds. No column has this name.
_METHOD = ""


def _determines(first: Iterable[Hashable], second: Iterable[Hashable]) -> bool:
    """Whether rows that agree in the first also agree in the second."""
    pairs = set(zip(first, second, strict=True))
    return len(pairs) == len({key for key, _ in pairs})


class _Rows:
    """A sweep's columns as lists, and the names under which its rows are drawn."""

    def __init__(self, table: Table) -> None:
        self.columns = {name: np.asarray(values).tolist() for name, values in table.items()}
        self.size, names = table.n_rows, list(table)
        self.codes: dict[str, list[int]] = {}
        for name in set(names) - set(_RESULTS):
            seen: dict[Hashable, int] = {}
            keys = (v if isinstance(v, Hashable) else id(v) for v in self.columns[name])
            self.codes[name] = [seen.setdefault(key, len(seen)) for key in keys]
        described = names[names.index("test") : names.index("theta")]
        self.settings = [name for name in described if name not in ("n", "looks", *_RESULTS)]
        # Tests that agree in every setting are told apart by their labels.
        self.settings += self.varying(["label"], within=self.keys(self.settings))

    def keys(self, names: Sequence[str | None]) -> list[tuple[int, ...]]:
        listed = [self.codes[name] for name in names if name is not None]
        return list(zip(*listed, strict=True)) if listed else [()] * self.size

    def count(self, *names: str) -> int:
        return len(set(self.keys(names)))

    def varying(self, names: Sequence[str], within: Sequence[Hashable]) -> list[str]:
        return [name for name in names if not _determines(within, self.codes[name])]

    @property
    def method(self) -> list[str]:
        return [name for name in self.settings if name not in _THRESHOLDS]

    def _text(self, name: str, row: int, digits: int) -> str:
        value = self.columns[name][row]
        if (
            value is None
            or name in ("label", "test")
            or (name not in self.settings and isinstance(value, str))
        ):
            return "" if value is None else str(value)
        return setting("θ" if name == "theta" else name, value, digits)

    def described(self, names: Sequence[str]) -> list[str]:
        """Each row's values in these columns, in as few digits as keep different rows apart."""
        keys = self.keys(names)
        rows = dict(zip(keys, range(self.size), strict=True))
        for digits in (4, 7, 17):
            texts = {
                key: ", ".join(filter(None, (self._text(name, row, digits) for name in names)))
                for key, row in rows.items()
            }
            if len(set(texts.values())) == len(texts):
                break
        return [texts[key] for key in keys]

    def constants(self, but: Sequence[str | None] = ()) -> list[str]:
        """The n and the theta, if every row has the same."""
        same = (name for name in ("n", "theta") if self.count(name) == 1 and name not in but)
        return [self._text(name, 0, digits=4) for name in same]

    def tests(self, names: Sequence[str]) -> list[str]:
        """Each row's test, as told by these settings. It has its label if the user gave one and
        the settings single it out. Otherwise it has those that vary among tests of its class.
        """
        keys, labels, kinds = self.keys(names), self.columns["label"], self.columns["test"]
        members = defaultdict(set)
        for key, label in zip(keys, labels, strict=True):
            members[key].add(label)
        texts = {}
        for kind in set(kinds):
            rows = [row for row in range(self.size) if kinds[row] == kind]
            shown = [
                name
                for name in names
                if name in ("test", *_THRESHOLDS) or len({self.codes[name][r] for r in rows}) > 1
            ]
            texts[kind] = self.described(shown)
        return [
            short(label)
            if len(members[key]) == 1 and not re.match(rf"(\w+\.)?{re.escape(kind)}\(", str(label))
            else texts[kind][row]
            for row, (key, label, kind) in enumerate(zip(keys, labels, kinds, strict=True))
        ]

    def names(self, column: str | None) -> list[str]:
        """What each row's colour or panel is called."""
        if column == _METHOD:
            return self.tests(self.method)
        if column == "label":
            names = self.tests(self.settings)
            distinct = _determines(names, self.codes["label"])
            return names if distinct else list(map(str, self.columns["label"]))
        return self.described([] if column is None else [column])


def _default_x(rows: _Rows) -> str:
    ns, thetas = rows.count("n"), rows.count("theta")
    if ns == 1 and "looks" in rows.codes and rows.count("looks") > max(thetas, 1):
        return "looks"
    return "theta" if thetas > ns and (ns < 3 or thetas > 6) else "n"


def _line_columns(rows: _Rows, x: str) -> list[str]:
    """The columns that stay the same along a line."""
    names = [*rows.settings, *(name for name in ("n", "looks", "theta") if name in rows.codes)]
    if x in _RESULTS:
        return [name for name in names if name not in _THRESHOLDS]
    return rows.varying(names, within=rows.codes[x])


def _default_hue_and_col(
    rows: _Rows, x: str, hue: str | None, col: str | None, one_panel: bool
) -> tuple[str | None, str | None]:
    lines = _line_columns(rows, x)
    free = [name for name in rows.varying(lines, rows.keys([hue, col])) if rows.count(name) > 1]
    others = [name for name in ("theta", "n", "looks") if name in free]
    tests: list[str] = []
    if any(name in rows.settings for name in free):
        whole = set(rows.varying(rows.settings, rows.keys([]))) <= set(lines)
        few = rows.count("label") <= len(PALETTE) or rows.count(*rows.method) == 1
        on_method = x in _RESULTS or x in _THRESHOLDS or (whole and not few)
        tests = [_METHOD] if on_method else ["label"] if whole else [free[0]]
    for_colour = ["n"] if x == "fpr" and "n" in others else tests
    too_many = [name for name in others if rows.count(name) > _MOST_DEFAULT_PANELS]
    if tests == ["label"] and too_many and (hue, col) == (None, None) and not one_panel:
        # A panel for each of so many values could not be read, but a run of shades can.
        return too_many[0], "label" if rows.count("label") <= _MOST_DEFAULT_PANELS else None
    if hue is None:
        hue = next(iter(for_colour or others[::-1]), None)
    if col is None and not one_panel:
        rest = [name for name in others if name != hue and rows.count(name) <= _MOST_DEFAULT_PANELS]
        col = next(iter(rest), None)
    return hue, col


def _axis(rows: _Rows, name: str) -> tuple[list[Any], str]:
    """Numbers, or else text, with None for a row that has no value; and the axis's label."""
    values = rows.columns[name]
    if all(value is None for value in values):
        raise ValueError(f"the column {name!r} is empty, so there is nothing to draw")
    if name == "theta":
        return charts.theta_axis(values)
    if all(value is None or isinstance(value, Real) for value in values):
        return [None if value is None else float(value) for value in values], _RESULTS.get(
            name, name
        )
    if name == "label":
        return rows.names(name), "Test"
    return [None if value is None else short(value) for value in values], name


def _series(
    rows: _Rows, x: str, points: tuple[list[Any], list[Any]], hue: str | None, col: str | None
) -> list[Series]:
    colours, panels, lines = rows.names(hue), rows.names(col), _line_columns(rows, x)
    left = rows.varying(lines, within=list(zip(colours, panels, strict=True)))
    of_test = [name for name in left if name in rows.settings]
    if "test" in of_test:
        of_test = [name for name in rows.settings if name in lines and name not in (hue, col)]
    test_names = rows.tests(of_test) if of_test else [""] * rows.size
    other_names = rows.described([name for name in left if name not in rows.settings])
    same = rows.constants(but=(x, col))

    groups = defaultdict(list)
    for row, key in enumerate(rows.keys(lines)):
        if points[0][row] is not None and points[1][row] is not None:
            title = tuple(filter(None, (panels[row], *same)))
            dash = ", ".join(filter(None, (test_names[row], other_names[row])))
            groups[title, colours[row], dash, key].append((points[0][row], points[1][row]))
    if not groups:
        raise ValueError("no row has a value for both x and y, so there is nothing to draw")
    series = []
    for (title, colour, dash, _), listed in groups.items():
        across, up = zip(
            *(listed if isinstance(listed[0][0], str) else sorted(listed)), strict=True
        )
        series.append(Series(np.array(across), np.array(up), title, colour, dash))
    return series


def _simple_chart(table: Table, rows: _Rows, ax: Axes | None) -> Axes | None:
    """All three decisions for one line of rows, or a dot for each test at one n and theta."""
    tests, ns, thetas = map(rows.count, ("label", "n", "theta"))
    if "looks" in table or sorted((tests, ns, thetas))[1] > 1:
        return None
    ax = axes(ax)
    if tests == 1:
        charts.rate_lines(ax, table)
    else:
        xlabel = f"{_RESULTS['reject']} at {', '.join(rows.constants())}"
        charts.dots(ax, rows.names("label"), table["reject"], xlabel)
        ax.set_xlim(0, min(1.1 * max(table["reject"]), 1.02) or None)
    return ax


class Sweep(Table):
    """The table that `sweep` gives."""

    @isolated
    def plot(
        self,
        ax: Axes | Sequence[Axes] | None = None,
        *,
        x: str | None = None,
        y: str | None = None,
        hue: str | None = None,
        col: str | None = None,
        **style: Any,
    ) -> Axes:
        """Draw one column against another, with a colour for each test and a panel for each theta.

        What neither colour nor panel tells apart gets a dash of its own. Rows with no value for x
        or y are left out. Further keywords go to matplotlib's `plot`.

        Parameters
        ----------
        ax : Axes or list of Axes, optional
            One for everything, or one for each panel.
        x : str, optional
            By default "n", or "theta" where that varies far more. "fpr" gives ROC curves: a line
            joins tests that differ only in their thresholds, and each n has a colour.
        y : str, optional
            By default "reject". One test at one theta shows all three decisions.
        hue, col : str, optional
            The column with a colour, or a panel, for each value: "label" for each test, "test" for
            each class of test, "n", "theta", a setting such as "prior", or one that you added.

        Returns
        -------
        Axes
            The first panel. Its `.figure.axes` are all of them.
        """
        rows = _Rows(self)
        for name, value in (("x", x), ("y", y), ("hue", hue), ("col", col)):
            if value is not None:
                allowed = [k for k in self if name in ("x", "y") or k not in _RESULTS]
                checks.choice(name, value, allowed)
        given = None if ax is None else list(np.ravel(np.array(ax, dtype=object)))
        one_panel = given is not None and len(given) == 1
        plain = not any((x, y, hue, col, style)) and (given is None or one_panel)
        if plain and (simple := _simple_chart(self, rows, given[0] if given else None)):
            return simple

        x, y = x or _default_x(rows), y or "reject"
        hue, col = _default_hue_and_col(rows, x, hue, col, one_panel)
        (across, xlabel), (up, ylabel) = _axis(rows, x), _axis(rows, y)
        series = _series(rows, x, (across, up), hue, col)
        panels = len({each.panel for each in series})
        if given is not None and panels > len(given):
            raise ValueError(
                f"ax must be a list of {panels} axes, one for each value of col={col!r}, "
                f"got {len(given)}"
            )
        if given is None and panels > _MOST_PANELS:
            allowed_col = f"a column with at most {_MOST_PANELS} values (this has {panels})"
            raise ValueError(checks.complaint("col", col, allowed_col))
        labels = xlabel, "True positive rate" if (x, y) == ("fpr", "reject") else ylabel
        ordered = hue in self and all(isinstance(v, Real) for v in rows.columns[str(hue)])
        return draw_series(given, series, labels, ordered_colours=ordered, **style)[0]
