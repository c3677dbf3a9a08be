"""The columns that a table may have, and how the user's own headings come to stand for them."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from exactroc.core import checks
from exactroc.validation import cells
from exactroc.validation.sheet import Column, Sheet, as_cell, key_of, read_sheet

# What a test is built from, and what describes the data that it is given.
TEST_SETTINGS = (
    *("method", "variant", "alternative", "threshold", "null"),
    *("prior_a", "prior_b", "prior_scale", "rope_low", "rope_high"),
)
DATA_SETTINGS = ("groups", "n2", "ratio", "sd_ratio")
SIZES = ("n", "looks")
TRUTHS = ("theta", "h", "d", "theta1", "theta2")
OUTCOMES = ("y", "t", "y1", "y2")
RESULTS = ("rate", "rejections", "decision", "pvalue", "bf10")
KEYS = (*TEST_SETTINGS, *DATA_SETTINGS, *SIZES, *TRUTHS, "reps", *OUTCOMES, *RESULTS)

# Words in the headings that people use. They only ever go into a suggestion.
_USUAL_WORDS = {
    "method": ("test", "approach"),
    "threshold": ("alpha", "level", "cutoff"),
    "n": ("n1", "size", "nobs"),
    "theta": ("true", "prob", "proportion"),
    "d": ("effect", "delta", "es", "theta"),
    "theta1": ("p1",),
    "theta2": ("p2",),
    "reps": ("nsim", "nsims", "nrep", "nreps", "runs", "iterations", "replications"),
    "rate": ("power", "rejection"),
    "rejections": ("hits", "significant"),
    "pvalue": ("p_value", "pval", "p"),
    "bf10": ("bf", "bayes"),
}
_SETTING_VALUES = {"method": "pvalue (or bf, ci_rope, hdi_rope)"}
# Said of a missing column that may have any of several names.
_CHOICES = {
    ("theta", "d", "theta1"): "for the truth, 'theta' (one count), 'd' (a t-test) or 'theta1' and"
    " 'theta2' (two arms)",
    RESULTS: "for the result, 'rate', 'rejections', 'decision', 'pvalue' or 'bf10'",
}


def _checked_mapping(name: str, given: Any) -> dict[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise TypeError(checks.complaint(name, given, "a dict, whose keys are columns' names"))
    return {checks.choice(f"each name in {name}", k, KEYS): v for k, v in (given or {}).items()}


def column_headed(sheet: Sheet, heading: Any) -> Column:
    """The column with this very heading, or else the one that is spelled like it."""
    own = [column for column in sheet.columns if column.heading is not None]
    found = [column for column in own if column.name == str(heading).strip()]
    found = found or [column for column in own if key_of(column.name) == key_of(str(heading))]
    if len(found) != 1:
        count = "more than one column" if found else "no column"
        raise ValueError(f"the table has {count} {heading!r}; it has {sheet.headings}")
    return found[0]


def renamed(sheet: Sheet, headings: Mapping[str, Any]) -> Sheet:
    """Each key is read from the column with that heading, or from none if the heading is empty."""
    chosen = {key: column_headed(sheet, name) for key, name in headings.items() if name}
    columns = []
    for column in sheet.columns:
        keys = [key for key in chosen if chosen[key] is column]
        keys = keys or ["" if column.key in headings else column.key]
        columns += [dataclasses.replace(column, key=key) for key in keys]
    return dataclasses.replace(sheet, columns=columns)


def with_setting(sheet: Sheet, key: str, value: Any) -> Sheet:
    """The sheet with this value in every row. A column that says otherwise is an error."""
    cell = as_cell(value)
    if column := cells.filled(sheet, key):
        for code, own in enumerate(column.distinct):
            if not (cells.is_blank(own) or cells.same_value(sheet, own, cell)):
                sheet.refuse(
                    np.argmax(column.codes == code),
                    f"{column.name} is {own}, but it is set to {cell}: drop --set {key}, or leave"
                    f" the column out with --column {key}=",
                )
    setting = Column(None, key, [cell], np.zeros(sheet.rows.size, dtype=np.int64))
    return dataclasses.replace(sheet, columns=[*renamed(sheet, {key: ""}).columns, setting])


def named_sheet(table: Any, columns: Any, settings: Any, results: Iterable[Any]) -> Sheet:
    """The user's table, under our names. `results` are further headings that it has."""
    columns, settings = _checked_mapping("columns", columns), _checked_mapping("settings", settings)
    known = {*KEYS, *(key_of(str(name)) for name in (*columns.values(), *results) if name)}
    sheet = renamed(read_sheet(table, lambda heading: key_of(heading) in known), columns)
    cells.find_decimal_marks(sheet, known)
    for key, value in settings.items():
        sheet = with_setting(sheet, key, value)
    return sheet


def _remedy(sheet: Sheet, keys: tuple[str, ...]) -> str:
    taken = set(KEYS) - ({"theta"} if keys == ("d",) else set())
    spare = [column.name for column in sheet.own_columns if column.key not in taken]
    guesses = [
        f"--column {key}={name!r}" if " " in name else f"--column {key}={name}"
        for key in keys
        for name in spare
        if any(
            key_of(name) == word or (word != "p" and word in key_of(name).split("_"))
            for word in (key, *_USUAL_WORDS.get(key, ()))
        )
    ]
    remedy = " or ".join(guesses[:4]) or f"--column {keys[0]}=HEADING"
    if keys[0] not in (*RESULTS, *OUTCOMES) and not (guesses and len(keys) > 1):
        remedy += f", or for every row --set {keys[0]}={_SETTING_VALUES.get(keys[0], 'VALUE')}"
    return remedy


def require_columns(sheet: Sheet, needs: Iterable[tuple[str, ...]]) -> None:
    """Refuse a table that lacks any of these, each of which lists columns of which one will do."""
    if missing := [keys for keys in needs if not any(map(sheet.find, keys))]:
        lines = [
            f"  it needs a column {_CHOICES.get(keys) or ' or '.join(map(repr, keys))}: "
            + _remedy(sheet, keys)
            for keys in missing
        ]
        raise ValueError(
            "\n".join([f"the table has the columns {sheet.headings}, and", *lines])
            + "\n(In Python, --column and --set are the dicts columns= and settings=.)"
        )


def refuse_column(column: Column, cause: str) -> ValueError:
    """The error for a column of ours that does not fit the table."""
    if column.heading is None:
        return ValueError(f"the setting {column.key} {cause}")
    return ValueError(
        f"the column {column.name!r} {cause}. If it means something else, leave it out with"
        f" --column {column.key}="
    )


def unread(sheet: Sheet, read: Collection[str], results: Iterable[Column]) -> list[str]:
    """Notes on what the table holds besides the columns that were read."""
    used = {column.name for column in (*results, *(c for c in sheet.columns if c.key in read))}
    notes = []
    if names := [repr(c.name) for c in sheet.own_columns if c.name and c.name not in used]:
        notes.append(f"these columns play no part: {', '.join(names)}")
    if names := [c.key for c in sheet.columns if c.heading is None and c.name not in used]:
        notes.append(f"these settings play no part: {', '.join(names)}")
    if lines := sheet.comments:
        shown = ", ".join(map(str, lines[:10])) + ", ..." * (len(lines) > 10)
        notes.append(f"these rows start with # and are comments: {shown}")
    return notes
