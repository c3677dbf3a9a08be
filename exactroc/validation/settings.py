"""The test behind each row of a user's table, and the defaults that it took to say so."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactroc.binomial.bayes_factor import BayesFactor
from exactroc.binomial.ci_rope import INTERVALS, CIRope
from exactroc.binomial.hdi_rope import HDIRope
from exactroc.binomial.pvalue import TAILS, PValue
from exactroc.core import checks
from exactroc.core.densities import Beta
from exactroc.core.protocols import Test
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation import cells
from exactroc.validation.sheet import Sheet, key_of

METHODS = ("pvalue", "bf", "ci_rope", "hdi_rope")
_VARIANTS = ("", *(TAILS | INTERVALS))
_ALTERNATIVES = ("", *checks.ALTERNATIVES)
_NUMBERS = ["threshold", "null", "prior_a", "prior_b", "rope_low", "rope_high"]
_MOST_TESTS = 200_000


@dataclass(frozen=True)
class Settings:
    """`which` gives each row's index in `tests`, and `method` its index in METHODS."""

    tests: list[Test]
    which: Ints
    method: Ints
    n: Ints
    null: Floats  # NaN where it was not given
    assumed: list[str]


def count_rows(rows: int) -> str:
    return f"{rows:,} row" + "s" * (rows != 1)


def _build(method: str, variant: str, alternative: str, *numbers: float) -> tuple[Test, list[str]]:
    """A row's test, and the defaults that it takes."""
    threshold, null, a, b, low, high = (None if math.isnan(v) else v for v in numbers)
    options: dict[str, Any] = {}
    if method in ("pvalue", "bf"):
        options = {"null": null, "alternative": alternative or None}
    elif alternative not in ("", "two-sided"):
        raise ValueError(checks.complaint("alternative", alternative, f"blank for {method}"))
    elif low is None or high is None:
        raise ValueError(f"{method} needs both rope_low and rope_high")
    if method in ("pvalue", "ci_rope"):
        options["method"] = variant or None
    elif variant:
        raise ValueError(checks.complaint("variant", variant, f"blank for {method}"))
    elif (a is None) != (b is None):
        raise ValueError(f"{method} needs both prior_a and prior_b, or neither")
    else:
        options["prior"] = None if a is None or b is None else Beta(a, b)
    given = {name: value for name, value in options.items() if value is not None}
    kind: Any = (PValue, BayesFactor, CIRope, HDIRope)[METHODS.index(method)]
    test = (
        kind((low, high), level=threshold, **given)
        if "rope" in method
        else kind(threshold, **given)
    )
    return test, [
        f"{'variant' if name == 'method' else name} = {getattr(test, name)} for {method}"
        for name in options
        if name not in given
    ]


def read_settings(sheet: Sheet, other_keys: list[str]) -> Settings:
    """`other_keys` are the further columns that the caller reads."""
    cells.find_decimal_marks(sheet, ["n", *_NUMBERS, *other_keys])

    def choices(key: str, options: tuple[str, ...], **aliases: int) -> Ints:
        meanings = {option: index for index, option in enumerate(options)} | aliases
        return cells.words(sheet, key, meanings, "one of " + ", ".join(filter(None, options)))

    method, n = choices("method", METHODS, bayesfactor=1), cells.integers(sheet, "n")
    columns: list[Any] = [
        method,
        choices("variant", _VARIANTS),
        choices("alternative", _ALTERNATIVES),
    ]
    columns += [cells.numbers(sheet, key) for key in _NUMBERS]
    threshold, null = columns[3:5]
    cells.require(sheet, "threshold", threshold, ~np.isnan(threshold), "a number")

    which = np.zeros(n.size, dtype=np.int64)
    for values in columns:
        codes = np.unique(values, return_inverse=True)[1]
        _, firsts, which = np.unique(which * n.size + codes, return_index=True, return_inverse=True)
    if firsts.size > _MOST_TESTS:
        raise ValueError(f"the table must hold at most {_MOST_TESTS:,} different tests")
    tests: list[Any] = [None] * firsts.size
    defaults, rows = Counter[str](), np.bincount(which).tolist()
    distinct = list(zip(*(values[firsts].tolist() for values in columns), strict=True))
    for index in np.argsort(firsts).tolist():
        kind, variant, side, *numbers = distinct[index]
        try:
            tests[index], taken = _build(
                METHODS[kind], _VARIANTS[variant], _ALTERNATIVES[side], *numbers
            )
        except ValueError as error:
            sheet.refuse(firsts[index], str(error).replace("method must", "variant must"))
        defaults.update(dict.fromkeys(taken, rows[index]))

    assumed = [f"{default} ({count_rows(count)})" for default, count in defaults.items()]
    known = {"", "method", "variant", "alternative", "n", *_NUMBERS, *other_keys}
    if unread := [repr(c.heading) for c in sheet.columns if key_of(c.heading) not in known]:
        assumed.append(f"these columns play no part: {', '.join(unread)}")
    return Settings(tests, which, method, n, null, assumed)
