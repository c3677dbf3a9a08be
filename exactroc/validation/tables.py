"""`check_rates`: judge a finished table of rates, of decisions or of single studies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.analysis.plans import checked_test
from exactroc.core import checks
from exactroc.core.isolation import isolated
from exactroc.core.protocols import Test
from exactroc.validation import cells, names
from exactroc.validation.conditions import Conditions, distinct_rows
from exactroc.validation.counts import Counts
from exactroc.validation.data_models import (
    T_TEST,
    DataModel,
    check_settings_fit,
    model_of_table,
    model_of_test,
)
from exactroc.validation.decision_check import Answers, DecisionCheck, judge_decisions
from exactroc.validation.events import value_name
from exactroc.validation.procedure import needs_more_than_t
from exactroc.validation.rate_check import (
    Cells,
    RateCheck,
    checked_false_alarm,
    independent_groups,
    judge,
)
from exactroc.validation.report import Source
from exactroc.validation.results import holds_decisions, read_counts, read_decisions, read_values
from exactroc.validation.rows import Part, read_conditions, read_outcomes, trials_of
from exactroc.validation.sheet import Sheet
from exactroc.validation.study_check import Studies, StudyCheck, Values, judge_studies

# The columns that hold each kind of result, in their order of precedence.
_RESULTS = {"rate": ("rate", "rejections"), "decision": ("decision",), "value": ("pvalue", "bf10")}


def _kind_of_result(sheet: Sheet) -> str:
    return next((kind for kind, keys in _RESULTS.items() if any(map(sheet.find, keys))), "")


def _read_as(sheet: Sheet, key: str, heading: Any) -> Sheet:
    """The sheet with this as its only result column."""
    return names.renamed(sheet, dict.fromkeys(names.RESULTS) | {key: heading})


def _wide_parts(sheet: Sheet, tests: Mapping[Any, Test]) -> list[Part]:
    """Beside `reps`, a column holds rates or counts; beside an outcome, decisions or values."""
    headings = [names.column_headed(sheet, heading).name for heading in tests]
    per_study = model_of_test(next(iter(tests.values()))).has_outcome(sheet)
    keys = []
    for heading, test in zip(headings, tests.values(), strict=True):
        own = names.column_headed(sheet, heading).key
        if own in names.RESULTS:
            keys.append(own)
        elif per_study and not sheet.find("reps"):
            decides = holds_decisions(_read_as(sheet, "decision", heading))
            keys.append("decision" if decides else value_name(test))
        else:
            values = cells.numbers(_read_as(sheet, "rate", heading), "rate")
            whole = (values == np.floor(values)).all() and "%" not in heading
            keys.append("rejections" if whole and values.max() > 1 else "" if whole else "rate")
    # A column of only 0 and 1 is of the same kind as the others.
    keys = [key or ("rejections" if "rejections" in keys else "rate") for key in keys]
    return [
        Part(_read_as(sheet, key, heading), heading, test)
        for key, heading, test in zip(keys, headings, tests.values(), strict=True)
    ]


def _parts(sheet: Sheet, test: Any) -> list[Part]:
    """Each result column as a table of its own. There is one, unless the table is wide."""
    if isinstance(test, Mapping):
        return _wide_parts(sheet, test)
    if test is not None or _kind_of_result(sheet) != "value" or sheet.find("method"):
        return [Part(sheet, repr(test), test)]
    # The values say which method gave them.
    columns = [(method, sheet.find(key)) for method, key in (("pvalue", "pvalue"), ("bf", "bf10"))]
    return [
        Part(names.with_setting(sheet, "method", method), column.name, None)
        for method, column in columns
        if column
    ]


@dataclass(frozen=True)
class _Layout:
    """What a table holds: the kind of its result, and whether it has the truth and the outcome."""

    model: DataModel
    result: str
    truth: bool
    outcome: bool

    @property
    def keys(self) -> set[str]:
        """The columns that are read."""
        keys = {*names.TEST_SETTINGS, *names.DATA_SETTINGS, *names.SIZES, *_RESULTS[self.result]}
        keys.update(*self.model.truth_columns * self.truth, self.model.outcome * self.outcome)
        return keys | ({"reps"} if self.result == "rate" else set())


def _require_columns(part: Part, model: DataModel | None, result: str) -> None:
    sheet, test = part.sheet, part.test
    needs: list[tuple[str, ...]] = []
    if test is None:
        decides = result != "value" or cells.filled(sheet, "looks")
        needs += [("method",), ("threshold",)] if decides else [("method",)]
    if not cells.filled(sheet, "looks") and not (test and test.own_looks):
        needs.append(("n",))
    if model is None and result == "decision":
        needs.append(("y", "t", "y1"))
    elif model is None:
        needs.append(("theta", "d", "theta1"))
    elif (result != "rate" and any(map(sheet.find, model.outcome))) or (
        result == "decision" and not model.has_truth(sheet)
    ):
        needs += [(key,) for key in model.outcome]
    else:
        needs += model.truth_columns
    if result == "rate" or (not result and not (model and model.has_outcome(sheet))):
        needs.append(("reps",))
    names.require_columns(sheet, needs + [names.RESULTS] * (not result))


def _layout(part: Part) -> _Layout:
    sheet, result = part.sheet, _kind_of_result(part.sheet)
    model = model_of_test(part.test) if part.test else model_of_table(sheet, result)
    _require_columns(part, model, result)
    assert model is not None
    check_settings_fit(sheet, model)
    outcome = result != "rate" and model.has_outcome(sheet)
    if result == "decision" and outcome and (looks := cells.filled(sheet, "looks")):
        if not model.has_truth(sheet):
            raise names.refuse_column(looks, "needs the truth beside it: a decision has only its n")
        outcome = False  # the look at which it was seen is not known
    truth = not outcome or (result == "value" and model.has_truth(sheet))
    return _Layout(model, result, truth, outcome)


def _judge_rates(
    parts: list[Part], source: Source, false_alarm: float, independent: bool, assumed: list[str]
) -> RateCheck:
    conditions = source.conditions
    found, observed = zip(*(read_counts(part.sheet, assumed) for part in parts), strict=True)
    counts = Counts(*map(np.concatenate, zip(*found, strict=True)))
    groups = independent_groups(conditions, independent)
    table, rates_of = (
        Cells(conditions, counts, np.concatenate(observed), groups),
        conditions.rejection_rates,
    )
    exact = rates_of(conditions.intended, conditions.which, np.arange(conditions.n.size))
    return judge(table, exact, rates_of, false_alarm, list(dict.fromkeys(assumed)), source)


def _check_outcome_decides(conditions: Conditions) -> None:
    for test in conditions.tests:
        if needs_more_than_t(test):
            raise ValueError(
                f"the decisions of {test} do not follow from t. Give d, and leave t out with"
                " --column t=, to have their rate checked"
            )


def _unchecked_outcomes(answers: Answers) -> list[str]:
    conditions = answers.conditions
    designs, design = distinct_rows(conditions.which, conditions.n)
    possible = int(np.prod(trials_of(conditions.at(designs)) + 1.0, axis=1).sum())
    missing = possible - distinct_rows(design, *answers.outcomes.given.T)[0].size
    return [f"the table leaves out {missing:,} of the outcomes, which go unchecked"] * (missing > 0)


def _limits_of(studies: Studies, layout: _Layout) -> list[str]:
    notes = ["rows with the same settings and truth are independent studies"]
    if not layout.truth:
        notes = [
            f"with no {' and '.join(layout.model.truth)}, how the data were drawn goes unchecked"
        ]
    if layout.outcome and any(map(needs_more_than_t, studies.conditions.tests)):
        notes.append("t does not give Welch's degrees of freedom, so p may be that of any possible")
    return notes


def _unread(parts: list[Part], layout: _Layout, conditions: Conditions) -> list[str]:
    keys = layout.keys - set(names.TEST_SETTINGS if parts[0].test else ()) - set(names.RESULTS)
    results = set(map(value_name, conditions.tests)) if layout.result == "value" else layout.keys
    used = [c for part in parts for c in part.sheet.columns if c.key in results & {*names.RESULTS}]
    return names.unread(parts[0].sheet, keys, used)


def _result_columns(test: Any) -> list[Any]:
    """Check `test`, and give the columns that it names."""
    if not isinstance(test, Mapping):
        if test is not None:
            checked_test(test)
        return []
    if not test:
        raise ValueError(checks.complaint("test", test, "a test, or a dict with one or more"))
    for heading, each in test.items():
        checked_test(each, f"test[{heading!r}]")
    return list(test)


@isolated
def check_rates(
    table: Any,
    *,
    test: Test | Mapping[str, Test] | None = None,
    columns: Mapping[str, str | None] | None = None,
    settings: Mapping[str, Any] | None = None,
    false_alarm: float = 0.001,
    independent: bool = False,
) -> RateCheck | DecisionCheck | StudyCheck:
    """Judge a finished simulation's table against the exact results.

    The truth's column tells the data model: `theta` or `h` for one count, `d` for a t-test, and
    `theta1` and `theta2` for two arms. The result's column tells what a row is: with `rate` or
    `rejections`, `reps` studies; with `decision`, `pvalue` or `bf10`, a single one, whose outcome
    (`y`, `t`, or `y1` and `y2`) may be given too. The manual lists every column.

    Parameters
    ----------
    table : path of a CSV file, data frame, or dict of columns
        At most 5 million rows.
    test : Test, or dict from result columns to tests, optional
        In place of the columns `method`, `threshold` and so on. A dict checks a wide table.
    columns : dict, optional
        The table's own name for a column, as in {"n": "N"}. None leaves a column out.
    settings : dict, optional
        A value for every row, as in {"method": "pvalue"}.
    false_alarm : float
        The most that the chance of failing correct results may be, over the whole table, also when
        rows with different settings share their draws.
    independent : bool
        Whether each (n, theta) had draws of its own, with no seed reused. If so they are also
        pooled, to catch a small shared bias.

    Examples
    --------
    >>> results = {"method": "bf", "threshold": 3, "n": [20, 50], "theta": 0.7, "reps": 1000}
    >>> check_rates(results | {"rejections": [409, 701]}).ok
    True
    >>> check_rates(results | {"rejections": [104, 51]}).suspects
    ['BF01 for BF10']
    """
    false_alarm = checked_false_alarm(false_alarm)
    independent = checks.flag("independent", independent)
    sheet = names.named_sheet(table, columns, settings, _result_columns(test))
    parts = _parts(sheet, test)
    layout, *others = map(_layout, parts)
    if any(other != layout for other in others):
        raise ValueError(
            "the result columns must be of one kind and one data model: check each alone"
        )

    assumed: list[str] = []
    each = [
        read_conditions(part, layout.model, layout.result, layout.truth, assumed) for part in parts
    ]
    conditions = Conditions.joined(each)
    source = Source(sheet, conditions, [part.name for part in parts] if others else [])
    assumed += _unread(parts, layout, conditions)
    if layout.result == "rate":
        return _judge_rates(parts, source, false_alarm, independent, assumed)

    outcomes = (
        read_outcomes(sheet, layout.model, conditions, len(parts)) if layout.outcome else None
    )
    if layout.result == "value":
        found = [
            read_values(part.sheet, own, assumed) for part, own in zip(parts, each, strict=True)
        ]
        studies = Studies(
            conditions, outcomes, Values(*map(np.concatenate, zip(*found, strict=True)))
        )
    else:
        words = [
            read_decisions(part.sheet, own.methods) for part, own in zip(parts, each, strict=True)
        ]
        decisions, rejection_only = map(np.concatenate, zip(*words, strict=True))
        if outcomes:
            _check_outcome_decides(conditions)
            answers = Answers(conditions, outcomes, decisions, rejection_only)
            assumed += [] if layout.model == T_TEST else _unchecked_outcomes(answers)
            return judge_decisions(answers, list(dict.fromkeys(assumed)), source)
        studies = Studies(conditions, None, None, decisions == 1)
    assumed += _limits_of(studies, layout)
    return judge_studies(studies, false_alarm, independent, list(dict.fromkeys(assumed)), source)
