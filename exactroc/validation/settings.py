"""The test behind each row of a user's table, and the defaults that it took to say so."""

import math
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from exactroc.binomial.ci_rope import INTERVALS
from exactroc.binomial.pvalue import TAILS
from exactroc.core import checks, limits
from exactroc.core.densities import Beta, Cauchy
from exactroc.core.protocols import Test
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation import cells
from exactroc.validation.conditions import count_rows, distinct_rows
from exactroc.validation.data_models import ONE_COUNT, T_TEST, TWO_ARMS, DataModel
from exactroc.validation.names import DATA_SETTINGS, TEST_SETTINGS, refuse_column
from exactroc.validation.sheet import Sheet

METHODS = {"pvalue": "PValue", "bf": "BayesFactor", "ci_rope": "CIRope", "hdi_rope": "HDIRope"}
_VARIANTS = {
    ONE_COUNT: tuple(TAILS | INTERVALS),
    T_TEST: ("student", "welch"),
    TWO_ARMS: (
        "fisher",
        "midp",
        "chi2",
        "yates",
        "barnard",
        "boschloo",
        "newcombe",
        "wald",
        "score",
    ),
}
_NUMBERS = TEST_SETTINGS[3:]
# R prints 2/3 as 0.666666666666667, which times 30 would be rounded up to 21.
_PRINTED_RATIO = 1e-6


class RowTests(NamedTuple):
    """`which` gives each row's index in `tests`, and `methods` the rows of each method."""

    tests: list[Test]
    which: Ints
    methods: dict[str, Ints]
    assumed: list[str]


def _choices(sheet: Sheet, key: str, options: tuple[str, ...], **aliases: int) -> Ints:
    meanings = {option: index for index, option in enumerate(options)} | aliases
    return cells.words(sheet, key, meanings, "one of " + ", ".join(filter(None, options)))


def _simple_ratio(ratio: float) -> Fraction | float:
    simple = Fraction(ratio).limit_denominator(1000)
    cut_short = len(repr(ratio)) > 7 and abs(simple - Fraction(ratio)) <= _PRINTED_RATIO * ratio
    return simple if cut_short else ratio


def _data_columns(sheet: Sheet, n: Ints) -> dict[str, Floats]:
    """The settings that describe the data. Group 2's size stands as `ratio`, or as `n2`/`n`."""
    given = {key: cells.numbers(sheet, key) for key in DATA_SETTINGS}
    groups, n2, ratio, sd_ratio = given.values()
    cells.require(sheet, "groups", groups, np.isin(groups, (1, 2)) | np.isnan(groups), "1 or 2")
    whole = (n2 >= 1) & (n2 <= limits.MAX_N) & (n2 == np.floor(n2))
    cells.require(sheet, "n2", n2, whole | np.isnan(n2), "a whole number of at least 1")
    for key, values in (("ratio", ratio), ("sd_ratio", sd_ratio)):
        cells.require(sheet, key, values, ~(values <= 0) & ~np.isinf(values), "a positive number")
    agree = ~(np.abs(ratio * n - n2) >= 1 + 0.005 * n)
    cells.require(sheet, "ratio", ratio, agree, "the row's n2 / n")
    second = np.nan_to_num(n2).astype(np.int64)
    divisor = np.gcd(second, n)  # so that rows of one ratio share a test
    return given | {"n2": n2 / divisor, "n": np.where(second, n // divisor, np.nan)}


def _data_options(row: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {key: row[key] for key in ("groups", "sd_ratio") if key in row}
    if "n2" in row:
        options["ratio"] = Fraction(int(row["n2"]), int(row["n"]))
    elif "ratio" in row:
        options["ratio"] = _simple_ratio(row["ratio"])
    return options


def _prior(model: DataModel, method: str, row: dict[str, Any]) -> Any:
    if model == T_TEST:
        return Cauchy(row["prior_scale"]) if "prior_scale" in row else None
    if ("prior_a" in row) != ("prior_b" in row):
        raise ValueError(f"{method} needs both prior_a and prior_b, or neither")
    return Beta(row["prior_a"], row["prior_b"]) if "prior_a" in row else None


def _t_options(method: str, row: dict[str, Any]) -> dict[str, Any]:
    options, welch = _data_options(row), row.get("variant") == "welch"
    options.setdefault("groups", 2 if options or welch else None)
    if options.get("sd_ratio") == 1:
        del options["sd_ratio"]
    if method != "pvalue" and (welch or "sd_ratio" in options):
        raise ValueError(f"{method} assumes equal variances: welch and sd_ratio are for pvalue")
    if method == "pvalue" and (welch or options["groups"] == 2):
        options["equal_var"] = not welch if "variant" in row else None
    return options


def _build(model: DataModel, row: dict[str, Any]) -> tuple[Test, list[str]]:
    """A row's test, and the defaults that it takes. `row` holds its cells that are not blank."""
    method = row["method"]
    options: dict[str, Any] = {}  # None takes the default, which is then reported
    if method in ("pvalue", "bf"):
        options = {"null": row.get("null"), "alternative": row.get("alternative")}
    elif row.get("alternative", "two-sided") != "two-sided":
        raise ValueError(checks.complaint("alternative", row["alternative"], f"blank for {method}"))
    elif "rope_low" not in row or "rope_high" not in row:
        raise ValueError(f"{method} needs both rope_low and rope_high")
    if method in ("bf", "hdi_rope"):
        options["prior"] = _prior(model, method, row)
    if model == T_TEST:
        options |= _t_options(method, row)
    elif method in ("pvalue", "ci_rope"):
        options["method"] = row.get("variant")
    elif "variant" in row:
        raise ValueError(checks.complaint("variant", row["variant"], f"blank for {method}"))
    if model == TWO_ARMS:
        options |= _data_options(row)
        if options.pop("groups", 2) != 2:
            raise ValueError("groups must be 2 with theta1 and theta2; one count has theta")
    kind = model.test_class(METHODS[method])
    if method == "pvalue" and options.get("method") == "yates":
        from exactroc.validation.faulty_twoarm import Yates  # loads the two-arm tests

        kind, options["method"] = Yates, "chi2"
    given = {name: value for name, value in options.items() if value is not None}
    if "rope" in method:
        test = kind((row["rope_low"], row["rope_high"]), level=row["threshold"], **given)
    else:
        test = kind(*[row["threshold"]] if "threshold" in row else [], **given)
    return test, [f"{_default(test, name)} for {method}" for name in options if name not in given]


def _default(test: Any, name: str) -> str:
    if name == "equal_var":
        return "variant = student"
    value = test.default_null if name == "null" else getattr(test, name) or "newcombe"
    return f"{'variant' if name == 'method' else name} = {value}"


def _for_each_distinct_row(
    sheet: Sheet,
    columns: dict[str, Any],
    build: Callable[[dict[str, Any]], tuple[Test, list[str]]],
    words: dict[str, tuple[str, ...]],
) -> tuple[list[Test], Ints, list[str]]:
    """The tests, each row's index among them, and their notes. `words` decodes those columns."""
    firsts, which = distinct_rows(*columns.values())
    if firsts.size > limits.MAX_TESTS_IN_TABLE:
        raise ValueError(
            f"the table must hold at most {limits.MAX_TESTS_IN_TABLE:,} different tests"
        )
    tests: list[Any] = [None] * firsts.size
    notes, rows = Counter[str](), np.bincount(which).tolist()
    distinct = list(zip(*(values[firsts].tolist() for values in columns.values()), strict=True))
    for index in np.argsort(firsts).tolist():
        row = {
            key: words[key][value] if key in words else value
            for key, value in zip(columns, distinct[index], strict=True)
            if (words[key][value] if key in words else not math.isnan(value))
        }
        try:
            tests[index], taken = build(row)
        except ValueError as error:
            sheet.refuse(firsts[index], str(error).replace("method must", "variant must"))
        notes.update(dict.fromkeys(taken, rows[index]))
    return tests, which, [f"{note} ({count_rows(count)})" for note, count in notes.items()]


def _rounded_up(data: dict[str, Floats], n: Ints) -> list[str]:
    second = np.where(np.isnan(data["n2"]), data["ratio"] * n, np.nan)
    rows = int(np.sum(np.abs(second - np.rint(second)) > _PRINTED_RATIO * second))
    return [f"group 2 has ratio·n, rounded up ({count_rows(rows)})"] if rows else []


def tests_from_settings(sheet: Sheet, model: DataModel, n: Ints, decides: bool) -> RowTests:
    """Where the table `decides` nothing, as with p-values at a fixed n, it needs no threshold."""
    words = {
        "method": tuple(METHODS),
        "variant": ("", *_VARIANTS[model]),
        "alternative": ("", *checks.ALTERNATIVES),
    }
    columns: dict[str, Any] = {"method": _choices(sheet, "method", words["method"], bayesfactor=1)}
    columns |= {key: _choices(sheet, key, words[key]) for key in ("variant", "alternative")}
    columns |= {key: cells.numbers(sheet, key) for key in _NUMBERS}
    columns |= _data_columns(sheet, n)
    threshold, method = columns["threshold"], columns["method"]
    optional = (method < 2) & (not decides)
    cells.require(sheet, "threshold", threshold, ~np.isnan(threshold) | optional, "a number")
    tests, which, notes = _for_each_distinct_row(sheet, columns, lambda r: _build(model, r), words)
    methods = {words["method"][m]: np.flatnonzero(method == m) for m in np.unique(method)}
    return RowTests(tests, which, methods, notes + _rounded_up(columns, n))


def _on_the_data(test: Any, row: dict[str, Any]) -> tuple[Test, list[str]]:
    """The user's test, with the row's group sizes and standard deviations."""
    options = _data_options(row)
    if options.pop("groups", test.model.groups) != test.model.groups:
        raise ValueError(f"groups is {row['groups']:g}, but the test is {test}")
    for name, value in options.items():
        own = getattr(test, name, getattr(test.model, name, 1))
        if "n2" in row and name == "ratio" and own != 1:
            continue  # several ratios can give one n2, so the caller compares the sizes
        if math.isclose(own, value, rel_tol=0.02) and (own != 1 or value == 1):
            continue
        if own != 1 or not hasattr(test, name):
            raise ValueError(f"{name} is {float(value):g}, but the test is {test}")
        test = test.replace(**{name: value})
    return test, []


def tests_from_argument(sheet: Sheet, test: Test, name: str, n: Ints) -> RowTests:
    """`test` stands in place of the settings, so they must be the same in every row."""
    for column in filter(None, (cells.filled(sheet, key) for key in TEST_SETTINGS)):
        if column.heading is None:
            raise refuse_column(column, "cannot stand beside test=, which replaces it: give one")
        if len(column.distinct) > 1:
            raise refuse_column(
                column, "differs from row to row, so one test= cannot stand for them all"
            )
    data = _data_columns(sheet, n)
    tests, which, _ = _for_each_distinct_row(sheet, data, lambda r: _on_the_data(test, r), {})
    n2 = cells.numbers(sheet, "n2")
    given = np.flatnonzero(~np.isnan(n2))
    for row in given[distinct_rows(n[given], n2[given])[0]].tolist():
        if tests[which[row]].model.second_group_size(int(n[row])) != n2[row]:
            sheet.refuse(row, f"n2 is {n2[row]:.0f} at n = {n[row]}, but the test is {test}")
    return RowTests(tests, which, {name: np.arange(n.size)}, _rounded_up(data, n))
