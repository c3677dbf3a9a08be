"""`check_simulation`: run a user's simulation, and judge its counts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from exactroc.analysis.plans import checked_test, listed_plans
from exactroc.core import checks, limits
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.progress import tracked
from exactroc.core.protocols import Test
from exactroc.core.table import column, show
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation.conditions import Conditions
from exactroc.validation.counts import Counts
from exactroc.validation.procedure import Procedure
from exactroc.validation.rate_check import Cells, RateCheck, checked_false_alarm, judge


def _grid_rates(procedure: Procedure, plans: list[Any], thetas: list[Any]) -> Floats:
    """P(reject) for every n, and within it for every theta."""

    def block(plan: Any, theta: Any) -> Floats:
        if isinstance(plan, Looks):
            return procedure.rejection_rate(plan, theta).reshape(1, -1)
        return procedure.rejection_rate(plan[:, None], theta).reshape(plan.size, -1)

    return np.block([[block(plan, theta) for theta in thetas] for plan in plans]).ravel()


def _position(stream: Any) -> Any:
    return stream.bit_generator.state, stream.bit_generator.seed_seq.n_children_spawned


def _count(run: Callable[..., Any], n: Any, theta: Any, reps: int, rng: Any) -> int:
    call = f"run({n}, {show(theta)}, {reps}, rng)"
    try:
        count = run(n, theta, reps, rng)
    except Exception as error:
        error.add_note(f"raised by {call}")
        raise
    try:
        return checks.integer("its result", count, 0, reps)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{call} must give the number of rejections: {error}") from None


@isolated
def check_simulation(
    run: Callable[[Any, Any, int, np.random.Generator], Any],
    test: Test,
    n: Any,
    theta: Any,
    *,
    reps: int,
    rng: Any = None,
    false_alarm: float = 0.001,
) -> RateCheck:
    """Run your simulation at every n and every theta, and test its counts against the exact rates.

    Each cell gets a random stream of its own, so the cells are also pooled, to catch a small shared
    bias. A cell is left out if `run` leaves its stream unused: it may then reuse one seed.

    Parameters
    ----------
    run : callable
        `run(n, theta, reps, rng)` gives the number of rejections in `reps` studies. It gets a
        schedule as its `Looks`, and a prior as it is, for `theta.sample(reps, rng)`.
    test : Test
        What the simulation is meant to apply; of any data model.
    n : int, list of int, Looks, or list of Looks
        With two groups, these are group 1's sizes, and a tuple is refused.
    theta : float, array, prior, or list of values and priors
    reps : int
    rng : int or numpy.random.Generator, optional
    false_alarm : float
        The most that the chance of failing correct code may be, over all cells.

    Examples
    --------
    This simulation forgets to double its one-sided p-value:

    >>> import exactroc as er
    >>> from scipy.stats import binom
    >>> def run(n, theta, reps, rng):
    ...     y = rng.binomial(n, theta, reps)
    ...     return (binom.cdf(np.minimum(y, n - y), n, 0.5) <= 0.05).sum()
    >>> check = check_simulation(run, er.PValue(0.05), [50, 100, 200], [0.5, 0.6], reps=5000, rng=1)
    >>> check.ok, check.suspects
    (False, ['one tail for two: the smaller tail is not doubled'])
    """
    if not callable(run):
        raise TypeError(checks.complaint("run", run, "a function of (n, theta, reps, rng)"))
    truths, plans = checked_test(test).model.truths(theta), listed_plans(n, test)
    reps, generator = checks.integer("reps", reps), checks.generator(rng)
    false_alarm = checked_false_alarm(false_alarm)
    ns = column(m for plan in plans for m in ([plan] if isinstance(plan, Looks) else plan.tolist()))
    thetas = column(item for truth in truths for item in truth.items())
    if not 0 < ns.size * thetas.size <= limits.MAX_SIMULATED_CELLS:
        allowed = f"from 1 to {limits.MAX_SIMULATED_CELLS:,}"
        raise ValueError(
            checks.complaint("the cells of n and theta", ns.size * thetas.size, allowed)
        )
    blocks = [truth.items() if truth.shape else truth.items()[0] for truth in truths]

    def rates_of(tests: Sequence[Procedure], which: Ints, rows: Ints) -> Floats:
        if tests[0] not in known:
            known[tests[0]] = _grid_rates(tests[0], plans, blocks)
        return known[tests[0]][rows]

    known: dict[Procedure, Floats] = {}
    exact = _grid_rates(Procedure(test), plans, blocks)
    ns, thetas = ns.repeat(thetas.size), np.tile(thetas, ns.size)
    found, drew = [], []
    for size, value in tracked(list(zip(ns.tolist(), thetas.tolist(), strict=True)), "Simulating"):
        stream = np.random.default_rng(generator.integers(2**63, size=4))
        before = _position(stream)
        found.append(_count(run, size, value, reps, stream))
        drew.append(_position(stream) != before)

    counts, rows = np.array(found), np.arange(len(found))
    schedules = [plan for plan in plans if isinstance(plan, Looks)]
    conditions = replace(Conditions.of_one_test(test, ns, thetas), schedules=schedules)
    tallies = Counts(counts, counts, np.full_like(rows, reps))
    cells = Cells(conditions, tallies, counts / reps, groups=np.where(drew, rows, -1))
    assumed = []
    if idle := np.sum(~np.array(drew) & (exact > 0) & (exact < 1)):
        assumed.append(f"run did not draw from its rng in {idle:,} cells, so they were not pooled")
    return judge(cells, exact, rates_of, false_alarm, assumed)
