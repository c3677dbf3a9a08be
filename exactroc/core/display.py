"""How nouns and results print, in a terminal and in a notebook."""

import dataclasses
import html
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from exactroc.core.isolation import ReadOnly
from exactroc.core.table import Table, show
from exactroc.core.text import printable, with_long_fractions

_WIDEST_NAME = 20


def call_repr(instance: Any) -> str:
    """The call that rebuilds a dataclass, without the keyword options left at their defaults."""
    arguments = []
    for field in dataclasses.fields(instance):
        value = getattr(instance, field.name)
        if not field.kw_only or value != field.default:
            arguments.append(f"{field.name}={with_long_fractions(value)!r}")
    return printable(f"{type(instance).__name__}({', '.join(arguments)})")


class Summary(NamedTuple):
    title: str
    facts: dict[str, object]
    table: Table | None = None


def _fact_rows(facts: dict[str, object]) -> Iterator[tuple[str, str]]:
    """A list of lines takes a row for each, and none if it is empty."""
    for name, fact in facts.items():
        for index, line in enumerate(fact if isinstance(fact, list) else [fact]):
            yield "" if index else name, show(line)


class Result(ReadOnly, ABC):
    """A result that prints from one summary."""

    @abstractmethod
    def _summary(self) -> Summary: ...

    def __repr__(self) -> str:
        title, facts, table = self._summary()
        rows = [(printable(name), text) for name, text in _fact_rows(facts)]
        width = max((len(name) for name, _ in rows if len(name) <= _WIDEST_NAME), default=0)
        lines = [title, *(f"  {name:<{width}}  {text}".rstrip() for name, text in rows)]
        if table is not None:
            lines += [f"  {line}" for line in repr(table).splitlines()]
        return printable("\n".join(lines))

    def _repr_html_(self) -> str:
        title, facts, table = self._summary()
        left = 'style="text-align:left"'
        rows = "".join(
            f"<tr><th {left}>{html.escape(name)}</th><td {left}>{html.escape(text)}</td></tr>"
            for name, text in _fact_rows(facts)
        )
        below = "" if table is None else table._repr_html_()
        return f"<p><b>{html.escape(title)}</b></p><table>{rows}</table>{below}"
