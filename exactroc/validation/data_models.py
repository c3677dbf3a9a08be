"""What a table holds in each data model, and which model a table or a test belongs to."""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.core.protocols import Test
from exactroc.validation import cells
from exactroc.validation.names import refuse_column
from exactroc.validation.sheet import Sheet

# Two printed numbers that mean the same may each have been rounded to two decimals.
PRINTING_SLACK = 0.0101


@dataclass(frozen=True)
class DataModel:
    """A model's columns. `settings` are those that only some models have."""

    name: str
    module: str
    truth: tuple[str, ...]
    outcome: tuple[str, ...]
    settings: tuple[str, ...]

    def test_class(self, name: str) -> Any:
        """Loads the model's tests, which `import exactroc` does not."""
        return getattr(importlib.import_module(self.module), name)

    @property
    def truth_columns(self) -> list[tuple[str, ...]]:
        """For each part of the truth, the columns of which one must give it."""
        return [("theta", "h")] if self == ONE_COUNT else [(key,) for key in self.truth]

    def has_truth(self, sheet: Sheet) -> bool:
        return all(any(cells.filled(sheet, key) for key in keys) for keys in self.truth_columns)

    def has_outcome(self, sheet: Sheet) -> bool:
        return all(map(sheet.find, self.outcome))


_PRIOR, _SECOND_GROUP = ("prior_a", "prior_b"), ("groups", "n2", "ratio")
ONE_COUNT = DataModel("one count", "exactroc", ("theta",), ("y",), _PRIOR)
T_TEST = DataModel(
    "a t-test", "exactroc.ttest", ("d",), ("t",), (*_SECOND_GROUP, "sd_ratio", "prior_scale")
)
TWO_ARMS = DataModel(
    "two arms", "exactroc.twoarm", ("theta1", "theta2"), ("y1", "y2"), (*_SECOND_GROUP, *_PRIOR)
)
MODELS = (ONE_COUNT, TWO_ARMS, T_TEST)


def model_of_test(test: Test) -> DataModel:
    module = type(test.model).__module__
    return next((model for model in MODELS[1:] if module.startswith(model.module)), ONE_COUNT)


def _is_difference_from_null(sheet: Sheet) -> bool:
    """Whether the column d only repeats theta or h, or holds no numbers."""
    try:
        d = cells.numbers(sheet, "d")
    except ValueError:
        return True
    null = np.nan_to_num(cells.numbers(sheet, "null"), nan=0.5)
    repeats = cells.numbers(sheet, "theta") - null, cells.numbers(sheet, "h")
    return any((np.abs(d - values) <= PRINTING_SLACK).all() for values in repeats)


def _by_truth(sheet: Sheet) -> list[DataModel]:
    models = [model for model in MODELS if model.has_truth(sheet)]
    if TWO_ARMS in models:  # beside two proportions, d and h measure their difference
        return [ONE_COUNT, TWO_ARMS] if cells.filled(sheet, "theta") else [TWO_ARMS]
    return [ONE_COUNT] if len(models) > 1 and _is_difference_from_null(sheet) else models


def model_of_table(sheet: Sheet, result: str) -> DataModel | None:
    """The model that the truth's column tells, or else the outcome's."""
    by_outcome = [m for m in MODELS if m.has_outcome(sheet) and result not in ("rate", "")]
    if result == "decision" and ONE_COUNT in by_outcome and TWO_ARMS not in by_outcome:
        return ONE_COUNT
    by_truth = _by_truth(sheet)
    models = [model for model in by_truth if model in by_outcome] or by_truth or by_outcome
    if len(models) > 1:
        keys = [key for model in models for key in (model.truth if by_truth else model.outcome)]
        names = " and ".join(f"{m.name} ({', '.join(m.truth + m.outcome)})" for m in models)
        raise ValueError(
            f"the table has columns of {names}. Leave out those that mean something else, as with"
            f" --column {keys[-1]}=, or check each model's rows as a table of their own"
        )
    # With half of a pair, the other half is what is missing.
    half = any(map(sheet.find, TWO_ARMS.truth + TWO_ARMS.outcome))
    blank = [model for model in MODELS if sheet.find(model.truth[0])]
    return next(iter(models or [TWO_ARMS] * half or blank), None)


def check_settings_fit(sheet: Sheet, model: DataModel) -> None:
    """Refuse a setting of another model: the table is then probably not of this one."""
    for key in dict.fromkeys(key for other in MODELS for key in other.settings):
        if key not in model.settings and (column := cells.filled(sheet, key)):
            owners = [other for other in MODELS if key in other.settings]
            takers = " or ".join(
                f"{m.name} (whose truth is {' and '.join(m.truth)})" for m in owners
            )
            instead = {"prior_a": "prior_scale", "prior_scale": "prior_a and prior_b"}.get(key)
            remedy = f"give its prior as {instead}" if instead else "drop it"
            raise refuse_column(
                column,
                f"is for {takers}, but the table is of {model.name} ({', '.join(model.truth)}):"
                f" {remedy}, or name the truth, as in --column {owners[-1].truth[0]}=HEADING",
            )
