"""`sweep`: many tests, sample sizes and truths in one tidy table."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.analysis.plans import (
    Plan,
    bind,
    checked_test,
    default_null_truth,
    listed_plans,
    look_sizes,
    plan_for,
    total,
)
from exactroc.analysis.rates import expected_size
from exactroc.analysis.roc_curve import likelihood_ratio
from exactroc.analysis.size import size_of
from exactroc.analysis.sweep_table import Sweep
from exactroc.core import checks
from exactroc.core.decision import Decision, Region
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.probabilities import HasProbabilities, Stack, TrueParameter, by_look
from exactroc.core.protocols import Test
from exactroc.core.table import column
from exactroc.numerics.arrays import log

Columns = dict[str, NDArray[Any]]


def _labelled(tests: Any) -> tuple[list[Any], list[Test]]:
    listed = tests.values() if isinstance(tests, Mapping) else tests
    listed = listed if isinstance(listed, Iterable) else [listed]
    checked = [checked_test(test, "each of tests") for test in listed]
    if not checked:
        raise ValueError(checks.complaint("tests", tests, "at least one test"))
    return list(tests if isinstance(tests, Mapping) else map(repr, checked)), checked


def _settings(tests: Sequence[Any]) -> Columns:
    kinds, values = dict.fromkeys(map(type, tests)), list(map(vars, tests))
    settings = (dataclasses.fields(kind) for kind in kinds if dataclasses.is_dataclass(kind))
    names = dict.fromkeys(field.name for fields in settings for field in fields)
    fields = {name: column([each.get(name) for each in values]) for name in names}
    return {"test": column(type(test).__name__ for test in tests)} | fields


def _size_if_known(test: Test, plan: Plan) -> NDArray[Any]:
    try:
        return size_of(test, bind(test, plan))
    except ValueError:
        return np.full(look_sizes(plan).shape[:-1], np.nan)


def _block(
    tests: list[Test], regions: HasProbabilities[Any], plan: Plan, truth: TrueParameter, null: Any
) -> Columns:
    """The rates of tests that share a model and a null, as arrays of (test, n, theta)."""
    mass = regions.under(truth)
    block = {"reject": total(by_look(mass, Decision.REJECT))}
    block |= {region.value: total(mass.of(region)) for region in Region}
    last = look_sizes(plan)[..., -1]
    under_null = default_null_truth(tests[0], null, truth, last)
    if under_null is None:
        fpr = np.stack([_size_if_known(test, plan) for test in tests])
        log_fpr, at = log(fpr), column([test.null_range for test in tests])
    else:
        at = column(under_null.items()).reshape(1, *np.broadcast_shapes(under_null.shape, (1, 1)))
        null_mass = regions.under(under_null)
        fpr = total(by_look(null_mass, Decision.REJECT))
        log_fpr = log(fpr) if np.all(fpr > 1e-300) else null_mass.log_reject()
    log_tpr = log(block["reject"]) if np.all(block["reject"] > 1e-300) else mass.log_reject()
    block |= {"fpr": fpr, "lr_plus": log_fpr, "expected_n": expected_size(mass, plan)}
    shape = (len(tests), last.size, -1)
    block = {name: values.reshape(shape) for name, values in block.items()}
    block["fpr_at"] = at.reshape(-1, 1, 1) if under_null is None else at
    block["lr_plus"] = likelihood_ratio(log_tpr.reshape(shape), block["lr_plus"])
    return {k: np.broadcast_to(v, block["reject"].shape) for k, v in block.items()}


def _rates(tests: list[Test], n: Any, truths: list[TrueParameter], null: Any) -> Columns:
    if isinstance(n, Looks):
        plans = [plan_for(test, n) for test in tests]
        regions: HasProbabilities[Any] = Stack(list(map(bind, tests, plans)))
        plan = plans[0]
    else:
        for test in tests:
            if test.own_looks:
                plan_for(test, n)
        plan = n[:, None]
        regions = tests[0].model.bind_all([test.decision_rule for test in tests], plan)
    return _joined([_block(tests, regions, plan, truth, null) for truth in truths], axis=2)


def _joined(blocks: list[Columns], axis: int) -> Columns:
    return {name: np.concatenate([block[name] for block in blocks], axis) for name in blocks[0]}


@isolated
def sweep(tests: Any, n: Any, theta: Any, *, null: Any = None) -> Sweep:
    """The rates of every test at every n and every theta, one row for each.

    Tests that differ only in their thresholds share one evaluation of the evidence.

    Parameters
    ----------
    tests : Test, list of Test, or dict of label to Test
    n : int, array of int, Looks, or list of Looks
    theta : float, array, prior, or list of values and priors
    null : float or prior, optional
        The truth behind the `fpr` column, with the same default as in `roc`. For an interval null
        the default is the test's `size`. Where there is none, `fpr` and `lr_plus` hold None.

    Returns
    -------
    Sweep
        The columns `label`, `test`, the tests' settings, `n`, `theta`, `reject`, `reject_lower`,
        `reject_upper`, `accept`, `undecided`, `fpr`, `lr_plus` (1 if nothing is rejected) and
        `fpr_at`, which is the truth behind `fpr`, or the null over which that is the largest rate.
        A setting with the name of another column is prefixed with `test_`.
        Schedules add `looks` and `expected_n`, and their `n` is the last look's.

    Examples
    --------
    >>> import exactroc as er
    >>> table = er.sweep({"p": er.PValue(0.05), "BF": er.BayesFactor(3)}, [50, 100], 0.65)
    >>> table["label"].tolist(), table["reject"].round(3).tolist()
    (['p', 'p', 'BF', 'BF'], [0.506, 0.828, 0.389, 0.702])
    """
    labels, listed = _labelled(tests)
    model = listed[0].model
    # Models that read theta in one way can share a table, as Student's and Welch's do.
    if any(type(test.model).truth is not type(model).truth for test in listed):
        raise ValueError(checks.complaint("tests", tests, "tests on one kind of data"))
    truths = [model.truth(t.items()) if len(t.shape) > 1 else t for t in model.truths(theta)]
    thetas = column(item for truth in truths for item in truth.items())
    schedules = listed_plans(n, listed[0])
    ns = np.concatenate([s.ns[-1:] if isinstance(s, Looks) else s for s in schedules])
    shape = checks.broadcast(tests=(len(listed), 1, 1), n=(len(ns), 1), theta=thetas.shape)
    if 0 in shape:
        raise ValueError(f"n and theta must each hold a value, got {len(ns)} and {len(thetas)}")
    given = None if null is None else default_null_truth(listed[0], null, truths[0], ns)
    if given and given.shape:
        raise ValueError(checks.complaint("null", null, "one value, or a prior"))

    groups: dict[object, list[int]] = {}
    for index, test in enumerate(listed):
        null_at = test.default_null, getattr(test.model, "scale", None)
        groups.setdefault((test.model, null_at), []).append(index)
    blocks = [
        _joined([_rates([listed[i] for i in group], s, truths, null) for s in schedules], axis=1)
        for group in groups.values()
    ]
    order = np.argsort(np.concatenate(list(groups.values())))
    results = {name: values[order] for name, values in _joined(blocks, axis=0).items()}
    for name in ("fpr", "lr_plus"):
        if np.isnan(results[name]).any():
            results[name] = np.where(np.isnan(results[name]), np.array(None), results[name])

    columns = {"n": ns[:, None], "theta": thetas} | results
    if any(isinstance(s, Looks) for s in schedules):
        looks = [[len(s)] if isinstance(s, Looks) else [1] * len(s) for s in schedules]
        columns["looks"] = np.concatenate(looks)[:, None]
    else:
        del columns["expected_n"]
    by_test = {"label": column(labels)} | {
        f"test_{name}" if name in columns else name: values
        for name, values in _settings(listed).items()
    }
    return Sweep(
        {name: values.repeat(len(ns) * len(thetas)) for name, values in by_test.items()}
        | {name: np.broadcast_to(values, shape).flatten() for name, values in columns.items()}
    )
