"""Reading what each row of a table was simulated under, and the outcome that it drew."""

import re
from typing import Any, NamedTuple

import numpy as np

from exactroc.binomial.effect_size import theta_from_h
from exactroc.core import limits
from exactroc.core.looks import Looks
from exactroc.core.protocols import Test
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation import cells
from exactroc.validation.conditions import Conditions, count_rows, distinct_rows, size_at_look
from exactroc.validation.data_models import ONE_COUNT, PRINTING_SLACK, T_TEST, DataModel
from exactroc.validation.rounding import unrounded_range
from exactroc.validation.settings import tests_from_argument, tests_from_settings
from exactroc.validation.sheet import Sheet

_LOOKS = 'the sample sizes in increasing order, parted by spaces, as in "20 40 60"'
_LARGEST_T = 1e100


class Part(NamedTuple):
    """One result column of a table, as a table of its own. `test` is the user's, if given."""

    sheet: Sheet
    name: str
    test: Test | None


def _looks(cell: Any) -> Looks | None:
    if isinstance(cell, Looks) or cells.is_blank(cell):
        return cell if isinstance(cell, Looks) else None
    try:
        return Looks([float(size) for size in re.split(r",?\s+|\s*[;|]\s*", str(cell).strip())])
    except ValueError:
        raise ValueError(_LOOKS) from None


def _schedules(sheet: Sheet, test: Test | None) -> tuple[list[Looks], Ints]:
    """The different schedules, and each row's index among them, or −1."""
    own = test.own_looks if test else None
    found: dict[Looks, int] = {}

    def index(cell: Any) -> int:
        looks = _looks(cell)
        if own and looks and looks.ns != own.ns:
            raise ValueError(f"the test's own, {own}")
        looks = looks if isinstance(cell, Looks) else own or looks
        return -1 if looks is None else found.setdefault(looks, len(found))

    column = sheet.find("looks")
    schedule = cells.each(sheet, column, index) if column else np.full(sheet.rows.size, index(""))
    return list(found), schedule


def _sizes(sheet: Sheet, schedules: list[Looks], schedule: Ints, any_look: bool) -> Ints:
    """Under a schedule n is its last look; for a single study, it may be the look that ended it."""
    last = size_at_look(schedules, schedule, -1)
    n = cells.integers(sheet, "n") if sheet.find("n") or not last.all() else last
    other = np.flatnonzero((n != last) & (schedule >= 0))
    for row in np.sort(other[distinct_rows(schedule[other], n[other])[0]]).tolist():
        looks = schedules[schedule[row]]
        if not (any_look and n[row] in looks.ns):
            allowed = "one" if any_look else "the last"
            sheet.refuse(row, f"n must be {allowed} of the looks, {looks}, got {n[row]}")
    return np.asarray(n)


def _proportions(sheet: Sheet, test: Test | None, assumed: list[str]) -> Floats:
    theta, h = cells.numbers(sheet, "theta"), cells.numbers(sheet, "h")
    given = cells.numbers(sheet, "null")
    if test and test.null_range and test.null_range[0] == test.null_range[1]:
        given[:] = test.null_range[0]
    nulls, from_h = np.nan_to_num(given, nan=0.5), np.full(h.size, np.nan)
    for null in np.unique(nulls[~np.isnan(h)]).tolist():
        rows = np.flatnonzero((nulls == null) & ~np.isnan(h))
        try:
            from_h[rows] = theta_from_h(h[rows], null)
        except ValueError:
            for row in rows[np.argsort(h[rows])[[0, -1]]]:
                try:
                    theta_from_h(h[row], null)
                except ValueError as error:
                    sheet.refuse(row, str(error))
    agree = ~(np.abs(theta - from_h) > PRINTING_SLACK)
    cells.require(sheet, "theta", theta, agree, "the proportion that the row's h gives")
    if measured := int(np.sum(np.isnan(theta) & np.isnan(given))):
        assumed.append(f"h is measured from 0.5 ({count_rows(measured)})")
    if both := int(np.sum(~np.isnan(theta + h))):
        assumed.append(f"theta is the truth where h is given too ({count_rows(both)})")
    theta = np.where(np.isnan(theta), from_h, theta)
    key = "h" if sheet.find("h") and not sheet.find("theta") else "theta"
    allowed = "a number" if key == "h" else "a number from 0 to 1 (or give h)"
    cells.require(sheet, key, theta, (theta >= 0) & (theta <= 1), allowed)
    return theta


def _truth(sheet: Sheet, model: DataModel, test: Test | None, assumed: list[str]) -> Floats:
    if model == ONE_COUNT:
        return _proportions(sheet, test, assumed)[:, None]
    columns = [cells.numbers(sheet, key) for key in model.truth]
    for key, values in zip(model.truth, columns, strict=True):
        if model == T_TEST:
            cells.require(sheet, key, values, np.isfinite(values), "a number")
        else:
            cells.require(sheet, key, values, (values >= 0) & (values <= 1), "from 0 to 1")
    return np.column_stack(columns)


def _check_least_size(sheet: Sheet, conditions: Conditions) -> None:
    """A t-test needs a degree of freedom."""
    first = size_at_look(conditions.schedules, conditions.schedule, 0, limits.MAX_N)
    n = np.minimum(first, conditions.n)
    least = np.array([getattr(test.model, "n_range", [1])[0] for test in conditions.tests])
    if (short := n < least[conditions.which]).any():
        sheet.refuse(np.argmax(short), "a t-test needs more than 1 observation, but n is 1")


def read_conditions(
    part: Part, model: DataModel, result: str, truth: bool, assumed: list[str]
) -> Conditions:
    """`result` is "rate", "decision" or "value". Without `truth`, theta is NaN."""
    sheet = part.sheet
    schedules, schedule = _schedules(sheet, part.test)
    n = _sizes(sheet, schedules, schedule, any_look=result != "rate")
    if part.test is None:
        found = tests_from_settings(sheet, model, n, result != "value" or bool(schedules))
    else:
        found = tests_from_argument(sheet, part.test, part.name, n)
    assumed += found.assumed
    theta = _truth(sheet, model, part.test, assumed) if truth else np.full((n.size, 1), np.nan)
    conditions = Conditions(*found[:3], n, theta, schedule, schedules, sheet.rows)
    if model == T_TEST:
        _check_least_size(sheet, conditions)
    return conditions


def trials_in(test: Test, n: Ints) -> Ints:
    """`trials_of`, for one test."""
    return trials_of(Conditions.of_one_test(test, n))


def trials_of(conditions: Conditions) -> Ints:
    """For counts, the size of each arm along a last axis."""
    if conditions.tests[0].model.groups == 1:
        return conditions.n[:, None]
    firsts, each = distinct_rows(conditions.which, conditions.n)
    pairs = zip(conditions.which[firsts].tolist(), conditions.n[firsts].tolist(), strict=True)
    second = [conditions.tests[index].model.second_group_size(n) for index, n in pairs]
    return np.column_stack([conditions.n, np.array(second)[each]])


class Outcomes(NamedTuple):
    """Each row's outcome, with a column for each arm. A printed t lies from `least` to `most`."""

    given: Any
    least: Any
    most: Any

    @classmethod
    def exactly(cls, outcomes: Any) -> "Outcomes":
        return cls(outcomes, outcomes, outcomes)

    @property
    def rounded(self) -> bool:
        return bool(self.given.dtype.kind == "f" and self.least is not self.given)


def read_outcomes(sheet: Sheet, model: DataModel, conditions: Conditions, parts: int) -> Outcomes:
    """The outcomes, once for each of the `parts` that the conditions were joined from."""
    if model == T_TEST:
        t = cells.numbers(sheet, "t")
        cells.require(sheet, "t", t, np.abs(t) <= _LARGEST_T / 2, "a finite number")
        return Outcomes(*(np.tile(values, parts)[:, None] for values in (t, *unrounded_range(t))))
    y = np.column_stack([cells.integers(sheet, key, 0) for key in model.outcome])
    for trials in np.split(trials_of(conditions), parts):
        for arm, (key, size) in enumerate(zip(model.outcome, ("n", "n2"), strict=False)):
            fits = y[:, arm] <= trials[:, arm]
            cells.require(sheet, key, y[:, arm].astype(float), fits, f"at most the row's {size}")
    return Outcomes.exactly(np.tile(y, (parts, 1)))


def as_argument(outcomes: Any) -> Any:
    """Rows of outcomes as a test's methods take them: pairs, or single numbers."""
    return outcomes if outcomes.shape[1] > 1 else outcomes[:, 0]
