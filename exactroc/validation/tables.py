"""`check_rates`: judge a finished table, of simulated rates or of decisions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from exactroc.analysis.plans import rates_by_row
from exactroc.binomial.effect_size import theta_from_h
from exactroc.binomial.engine.truth import checked_truth
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.progress import tracked
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation import cells
from exactroc.validation.counts import Counts
from exactroc.validation.decisions import Answers, DecisionCheck, judge_decisions
from exactroc.validation.mistakes import Mistake
from exactroc.validation.rate_check import Cells, RateCheck, checked_false_alarm, judge
from exactroc.validation.settings import METHODS, Settings, count_rows, read_settings
from exactroc.validation.sheet import Sheet, read_sheet

_BATCH = 50_000
# theta and h, or a count and its rate, may each have been rounded to two decimals.
_PRINTING_SLACK = 0.0101
# Booleans are kept apart from decisions until the whole column has been seen.
_TRUE, _FALSE, _ZERO, _ONE = 2, 3, 4, 5
_DECISION_WORDS = (
    {prefix + d.name: int(d) for d in Decision for prefix in ("", "Decision.")}
    | {"-1": -1, "0": _ZERO, "1": _ONE, "rejected": 1, "accepted": -1}
    | dict.fromkeys(("true", "t", "yes"), _TRUE)
    | dict.fromkeys(("false", "f", "no", "not reject"), _FALSE)
)


def _rows_by_method(settings: Settings) -> dict[str, Ints]:
    return {METHODS[m]: np.flatnonzero(settings.method == m) for m in np.unique(settings.method)}


def _thetas(sheet: Sheet, settings: Settings) -> Floats:
    theta, h = cells.numbers(sheet, "theta"), cells.numbers(sheet, "h")
    nulls, from_h = np.nan_to_num(settings.null, nan=0.5), np.full(h.size, np.nan)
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
    agree = ~(np.abs(theta - from_h) > _PRINTING_SLACK)
    cells.require(sheet, "theta", theta, agree, "the proportion that the row's h gives")
    if measured := int(np.sum(np.isnan(theta) & np.isnan(settings.null))):
        settings.assumed.append(f"h is measured from 0.5 ({count_rows(measured)})")
    if both := int(np.sum(~np.isnan(theta + h))):
        settings.assumed.append(f"theta is the truth where h is given too ({count_rows(both)})")
    theta = np.where(np.isnan(theta), from_h, theta)
    key = "h" if sheet.find("h") and not sheet.find("theta") else "theta"
    allowed = "a number" if key == "h" else "a number from 0 to 1 (or give h)"
    cells.require(sheet, key, theta, (theta >= 0) & (theta <= 1), allowed)
    return theta


def _counts(sheet: Sheet, assumed: list[str]) -> tuple[Counts, Floats]:
    reps = cells.integers(sheet, "reps")
    count, rate = cells.numbers(sheet, "rejections"), cells.numbers(sheet, "rate")
    from_rate = np.isnan(count) & (sheet.find("rate") is not None)
    good = (count >= 0) & (count <= reps) & (count == np.floor(count))
    cells.require(sheet, "rejections", count, good | from_rate, "a whole number from 0 to reps")
    allowed = "from 0 to 1 (write a percentage with its % sign)"
    cells.require(sheet, "rate", rate, ((rate >= 0) & (rate <= 1)) | ~from_rate, allowed)
    agree = ~(np.abs(count / reps - rate) > _PRINTING_SLACK)
    cells.require(sheet, "rate", rate, agree, "the row's rejections / reps")
    least, most = count.copy(), count.copy()
    if from_rate.any():
        given, size = rate[from_rate], reps[from_rate]
        slack = cells.rounding_of(given)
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


def _check_rate_table(sheet: Sheet, false_alarm: float, independent: bool) -> RateCheck:
    settings = read_settings(sheet, ["theta", "h", "reps", "rejections", "rate"])
    n, theta = settings.n, _thetas(sheet, settings)
    counts, observed = _counts(sheet, settings.assumed)

    def rates_of(tests: Sequence[Mistake], which: Ints, rows: Ints) -> Floats:
        decision = Decision.ACCEPT if tests[which[0]].reversed else Decision.REJECT
        listed, truth = [mistake.test for mistake in tests], checked_truth(theta[rows])
        return rates_by_row(listed, which, n[rows], truth, decision)

    intended, exact = list(map(Mistake, settings.tests)), np.empty(n.size)
    batches = np.array_split(np.lexsort((n, settings.which)), -(-n.size // _BATCH))
    for rows in tracked(batches, "Computing the exact rates"):
        exact[rows] = rates_of(intended, settings.which[rows], rows)
    groups = np.full(n.size, -1)
    if independent:
        groups = np.unique(n + 1j * theta.round(9), return_inverse=True)[1]
    methods = _rows_by_method(settings)
    table = Cells(settings.tests, settings.which, methods, n, theta, counts, observed, groups)
    return judge(table, exact, rates_of, false_alarm, settings.assumed, sheet)


def _check_decision_table(sheet: Sheet) -> DecisionCheck:
    settings = read_settings(sheet, ["y", "decision"])
    n, y = settings.n, cells.integers(sheet, "y", 0)
    cells.require(sheet, "y", y.astype(float), y <= n, "at most the row's n")
    allowed = "reject, accept or undecided; 1, -1 or 0; or TRUE or FALSE"
    words = cells.words(sheet, "decision", _DECISION_WORDS, allowed)
    rejection_only = np.isin(words, (_TRUE, _FALSE))
    methods = _rows_by_method(settings)
    for rows in methods.values():
        if not np.isin(words[rows], (-1, 0)).any():  # 0 may then just as well mean false
            rejection_only[rows] |= words[rows] >= _ZERO
    decisions = np.select([np.isin(words, (_TRUE, _ONE)), words > 1], [1, 0], words)
    designs, design = np.unique(settings.which << 32 | n, return_inverse=True)
    if missing := int(((designs & 0xFFFFFFFF) + 1).sum()) - np.unique(design << 32 | y).size:
        settings.assumed.append(
            f"the table leaves out {missing:,} of the outcomes, which go unchecked"
        )
    answers = Answers(
        *(settings.tests, settings.which, methods, n, y[:, None], n[:, None]),
        *(decisions, rejection_only),
    )
    return judge_decisions(answers, settings.assumed, sheet)


def check_rates(
    table: Any, *, false_alarm: float = 0.001, independent: bool = False
) -> RateCheck | DecisionCheck:
    """Judge finished simulation results on one count, by an exact binomial test of each row.

    Parameters
    ----------
    table : path of a CSV file, data frame, or dict of columns
        `method` (pvalue, bf, ci_rope or hdi_rope), `n`, `theta` or `h`, `threshold`, `reps`, and
        `rejections` or `rate`; `prior_a`, `prior_b`, `rope_low` and `rope_high` where the method
        has them; optionally `null`, `alternative` and `variant`. With `y` and `decision` in place
        of theta and the counts, it gets the check of `check_decisions`. At most 5 million rows.
    false_alarm : float
        The most that the chance of failing correct results may be, over the whole table, also when
        rows share their draws.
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
    independent, sheet = checks.flag("independent", independent), read_sheet(table)
    if sheet.find("decision") and not (sheet.find("rejections") or sheet.find("rate")):
        return _check_decision_table(sheet)
    return _check_rate_table(sheet, false_alarm, independent)
