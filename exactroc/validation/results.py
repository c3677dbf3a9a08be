"""Reading a table's results: counts of rejections, decisions, or p-values and Bayes factors."""

import math
from typing import Any

import numpy as np

from exactroc.core.decision import Decision
from exactroc.numerics.arrays import Bools, Floats, Ints
from exactroc.validation import cells
from exactroc.validation.conditions import Conditions, count_rows
from exactroc.validation.counts import Counts
from exactroc.validation.data_models import PRINTING_SLACK, T_TEST, model_of_test
from exactroc.validation.events import value_name
from exactroc.validation.names import require_columns
from exactroc.validation.rounding import rounding_of_rates, unrounded_range
from exactroc.validation.sheet import Sheet
from exactroc.validation.study_check import Values

# Booleans are kept apart from decisions until the whole column has been seen.
_TRUE, _FALSE, _ZERO, _ONE = 2, 3, 4, 5
_DECISION_WORDS = (
    {prefix + d.name: int(d) for d in Decision for prefix in ("", "Decision.")}
    | {"-1": -1, "0": _ZERO, "1": _ONE, "rejected": 1, "accepted": -1}
    | dict.fromkeys(("true", "t", "yes"), _TRUE)
    | dict.fromkeys(("false", "f", "no", "not reject"), _FALSE)
)
# The relative error that correct code may have, however many digits it prints: from a formula, and
# from numerical integration or maximisation, where R's default tolerance is 1.2e-4.
_FORMULA_ERROR, _NUMERICAL_ERROR = 1e-6, 2e-4
# A p-value computed as 1 minus a sum is off by this much, however small it is.
_CANCELLATION = 1e-13


def read_counts(sheet: Sheet, assumed: list[str]) -> tuple[Counts, Floats]:
    """The counts of rejections, and their rates."""
    reps = cells.integers(sheet, "reps")
    count, rate = cells.numbers(sheet, "rejections"), cells.numbers(sheet, "rate")
    from_rate = np.isnan(count) & (sheet.find("rate") is not None)
    good = (count >= 0) & (count <= reps) & (count == np.floor(count))
    cells.require(sheet, "rejections", count, good | from_rate, "a whole number from 0 to reps")
    allowed = "from 0 to 1 (write a percentage with its % sign)"
    cells.require(sheet, "rate", rate, ((rate >= 0) & (rate <= 1)) | ~from_rate, allowed)
    agree = ~(np.abs(count / reps - rate) > PRINTING_SLACK)
    cells.require(sheet, "rate", rate, agree, "the row's rejections / reps")
    least, most = count.copy(), count.copy()
    if from_rate.any():
        given, size = rate[from_rate], reps[from_rate]
        slack = rounding_of_rates(given)
        low, high = np.ceil((given - slack) * size - 1e-6), np.floor((given + slack) * size + 1e-6)
        # A rate that no count gives lies between two that do.
        least[from_rate] = np.maximum(np.minimum(low, high), 0)
        most[from_rate] = np.minimum(np.maximum(low, high), size)
        if impossible := int(np.sum(low > high)):
            assumed.append(f"a rate that no count gives is the nearest ({count_rows(impossible)})")
        if (high > low).any():
            assumed.append(f"rates were rounded for print, by up to {slack.max():g}")
    counts = Counts(least.astype(np.int64), most.astype(np.int64), reps)
    return counts, np.where(from_rate, rate, count / reps)


def read_decisions(sheet: Sheet, methods: dict[str, Ints]) -> tuple[Ints, Bools]:
    """The decisions, and where they say only whether H0 is rejected."""
    allowed = "reject, accept or undecided; 1, -1 or 0; or TRUE or FALSE"
    words = cells.words(sheet, "decision", _DECISION_WORDS, allowed)
    rejection_only = np.isin(words, (_TRUE, _FALSE))
    for rows in methods.values():
        if not np.isin(words[rows], (-1, 0)).any():  # 0 may then just as well mean false
            rejection_only[rows] |= words[rows] >= _ZERO
    return np.select([np.isin(words, (_TRUE, _ONE)), words > 1], [1, 0], words), rejection_only


def holds_decisions(sheet: Sheet) -> bool:
    try:
        read_decisions(sheet, {})
    except ValueError:
        return False
    return True


def _relative_error(test: Any) -> float:
    integrated = value_name(test) == "bf10" and model_of_test(test) == T_TEST
    maximised = getattr(test, "method", None) in ("barnard", "boschloo")
    return _NUMERICAL_ERROR if integrated or maximised else _FORMULA_ERROR


def _printed_values(sheet: Sheet, key: str, rows: Bools, assumed: list[str]) -> Values:
    """One column's values in these rows. A blank may be anything, and <0.001 anything below."""
    numbers, sides = cells.bounded_numbers(sheet, key)
    given, side = numbers[rows], sides[rows]
    blank = np.isnan(given)
    if key == "pvalue":
        impossible = (numbers < -_CANCELLATION) | (numbers > 2)
        cells.require(sheet, key, numbers, ~(impossible & rows), "from 0 to 1")
        if over := int(np.sum(given > 1 + _CANCELLATION)):
            assumed.append(f"a doubled p-value above 1 is 1 ({count_rows(over)})")
    if blank.all():
        sheet.refuse(np.argmax(rows), f"{key} must be a number, but it is blank in every row")
    if blank.any():
        assumed.append(f"a blank {key} may be any value ({count_rows(int(blank.sum()))})")
    least, most = np.full(given.size, -math.inf), np.full(given.size, math.inf)
    plain = ~blank & (side == 0)
    least[plain], most[plain] = unrounded_range(given[plain])
    least[side > 0], most[side < 0] = given[side > 0], given[side < 0]
    if key == "pvalue":
        return Values(given, np.minimum(least, 1) - _CANCELLATION, most + _CANCELLATION)
    return Values(given, np.minimum(least, 1e300), most)  # which is as good as infinite


def read_values(sheet: Sheet, conditions: Conditions, assumed: list[str]) -> Values:
    """Each row's p-value or Bayes factor, whichever its test gives."""
    for index, test in enumerate(conditions.tests):
        if not hasattr(test, "log_pvalue") and not hasattr(test, "log_bf10"):
            sheet.refuse(
                np.argmax(conditions.which == index),
                f"{test} gives no p-value or Bayes factor: give each study's decision, as with"
                " --column decision=HEADING",
            )
    keys = np.array(list(map(value_name, conditions.tests)))
    require_columns(sheet, [(key,) for key in dict.fromkeys(keys.tolist())])
    given, least, most = np.empty((3, conditions.n.size))
    for key in dict.fromkeys(keys.tolist()):
        rows = (keys == key)[conditions.which]
        given[rows], least[rows], most[rows] = _printed_values(sheet, key, rows, assumed)
    error = np.array(list(map(_relative_error, conditions.tests)))[conditions.which]
    return Values(given, least * (1 - error * np.sign(least)), most * (1 + error * np.sign(most)))
