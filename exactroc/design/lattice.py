"""The (look, count) points of a schedule, and backward induction over them.

Put a price on each error rate, in patients, and charge a design

    E[n] + price₁·(type I error / alpha) + price₂·(type II error / beta).

The design with the least charge follows from the last look back: at each count accept, reject or
go on, whichever costs least. All paths to a count are equally likely, whatever θ is. So a cost here
is that of all the paths to a count, and a design pays the share of it that it has not stopped.
"""

from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import special

from exactroc.binomial.engine.truth import CountTruth
from exactroc.core.decision import Decision
from exactroc.core.limits import MAX_OPTIMAL_STEPS
from exactroc.core.looks import Looks
from exactroc.design.requirements import NEGLIGIBLE, ROUNDING, Requirements
from exactroc.numerics.arrays import Floats, Ints, Values
from exactroc.numerics.beta import log_binomial_pmf

# For each look (low, high): accept below low, go on up to high − 1, and reject from high.
Edges: TypeAlias = tuple[tuple[int, int], ...]


class Look(NamedTuple):
    """The counts first, first + 1, ... that matter at one look, and their probabilities.

    Beyond them stopping costs next to nothing or, where it is not allowed, next to no path goes.
    """

    n: int
    first: int
    type_1: Floats  # at the null, over alpha
    type_2: Floats  # at theta, over beta
    weight: Floats  # where the expected n is taken
    may_accept: bool
    may_reject: bool
    # To accept from `accept_stop` up, or to reject below `reject_first`, would break a limit.
    accept_stop: int
    reject_first: int

    @property
    def stop(self) -> int:
        return self.first + len(self.weight)

    @property
    def counts(self) -> Ints:
        return np.arange(self.first, self.stop)

    def between(self, first: int, stop: int) -> "Look":
        kept = slice(first - self.first, stop - self.first)
        type_1, type_2, weight = self.type_1[kept], self.type_2[kept], self.weight[kept]
        return self._replace(first=first, type_1=type_1, type_2=type_2, weight=weight)

    def fitted(self, low: int, high: int) -> tuple[int, int]:
        """Boundaries from another lattice, within these counts."""
        low = max(low, self.first) if self.may_accept else self.first
        return low, min(high, self.stop) if self.may_reject else self.stop

    def stopping_costs(self, prices: Floats) -> tuple[Floats, Floats]:
        """Of accepting and of rejecting, at [count, pair of prices]."""
        return self.type_2[:, None] * prices[1], self.type_1[:, None] * prices[0]

    def allowed_costs(self, prices: Floats) -> tuple[Floats, Floats]:
        """The same, but infinite where no design may stop so."""
        accept, reject = self.stopping_costs(prices)
        accept[self.accept_stop - self.first :] = np.inf
        reject[: self.reject_first - self.first] = np.inf
        return accept, reject


class Costs(NamedTuple):
    """With a column for each pair of prices."""

    charge: Floats
    # For each look, what follows if the study goes on from each count: 0 after the last.
    going_on: list[Floats]


class Lattice:
    def __init__(self, looks: Looks, wanted: Requirements, truth: CountTruth) -> None:
        self.looks = [_look(n, looks, wanted, truth) for n in looks]
        pairs = list(pairwise(self.looks))
        size = sum(len(a.weight) * min(len(b.weight), b.n - a.n + 1) for a, b in pairs)
        if size > MAX_OPTIMAL_STEPS:
            raise ValueError(
                f"looks must have at most {MAX_OPTIMAL_STEPS:,} steps from a count at one look to "
                f"a count at the next, got {looks} with {size:,}"
            )
        self.points = sum(len(look.weight) for look in self.looks)
        log_factorial = special.gammaln(np.arange(looks.ns[-1] + 1) + 1)
        self.steps = [_step(*pair, log_factorial) for pair in pairs]

    def costs(self, prices: Floats, ending: Edges = (), per_patient: Values = 1.0) -> Costs:
        """The least costs at each column of prices, if the last looks keep to `ending`."""
        going_on = [np.zeros((len(self.looks[-1].weight), prices.shape[1]))]
        least = np.full_like(going_on[0], np.inf)
        for back, look in enumerate(reversed(self.looks)):
            if back:
                patients = (self.looks[-back].n - look.n) * look.weight
                least = self.steps[-back] @ least + patients[:, None] * per_patient
                going_on.append(least)
            if back < len(ending):
                accept, reject = look.stopping_costs(prices)
                low, high = (edge - look.first for edge in ending[-1 - back])
                least = np.concatenate([accept[:low], least[low:high], reject[high:]])
            else:
                least = np.minimum(least, np.minimum(*look.allowed_costs(prices)))
        return Costs(self.looks[0].n * per_patient + least.sum(axis=0), going_on[::-1])

    def spending(self, design: Edges) -> Costs:
        """A whole design's costs in three columns: patients, and each error over its limit."""
        return self.costs(np.eye(3)[1:], design, per_patient=np.eye(3)[0])

    def cheapest(self, prices: Floats, ending: Edges = ()) -> Edges:
        """The design with the least charge at one pair of prices, of those with this ending."""
        going_on = self.costs(prices[:, None], ending).going_on
        going_on[-1] = going_on[-1] + np.inf
        edges = []
        for look, cost in zip(self.looks[: len(self.looks) - len(ending)], going_on, strict=False):
            accept, reject = look.allowed_costs(prices[:, None])
            # Boundaries stop a run of counts at either end: the run that saves most.
            accepted = np.cumsum(np.append(0, accept - np.minimum(reject, cost))).argmin()
            rejected = np.cumsum(np.append(0, (reject - np.minimum(accept, cost))[::-1])).argmin()
            low, high = look.first + int(accepted), look.stop - int(rejected)
            edges.append((low, low if look is self.looks[-1] else max(low, high)))
        return (*edges, *ending)

    def curtailed(self, design: Edges) -> Edges:
        """The design with the same decisions, stopped as soon as each is certain."""
        edges = [design[-1]]
        will_accept, will_reject = design[-1]
        for (look, later), (low, high) in reversed(
            list(zip(pairwise(self.looks), design, strict=False))
        ):
            will_accept = max(low, min(will_accept - (later.n - look.n), high))
            will_reject = min(high, max(will_reject, will_accept))
            edges.append(look.fitted(will_accept, will_reject))
        return tuple(reversed(edges))


def _look(n: int, looks: Looks, wanted: Requirements, truth: CountTruth) -> Look:
    accepts_early, rejects_early = map(looks.stops_on, (Decision.ACCEPT, Decision.REJECT))
    last = n == looks.ns[-1]
    may_accept, may_reject = accepts_early or last, rejects_early or last
    counts = np.arange(n + 1)
    null, theta = (np.exp(log_binomial_pmf(counts, n, p)) for p in wanted.proportions)
    type_1, type_2 = null / float(wanted.alpha), theta / wanted.beta
    weight = truth.pmf(n)[wanted.successes(counts, n)]
    anything = type_1 + type_2 + weight
    low = np.flatnonzero((type_2 if may_accept else anything) > NEGLIGIBLE)[0]
    high = np.flatnonzero((type_1 if may_reject else anything) > NEGLIGIBLE)[-1]
    if low > high:  # Between them neither decision costs anything.
        low = high = (low + high) // 2
    first, stop = int(low), int(high) + 1
    type_1, type_2, weight = (values[first:stop].copy() for values in (type_1, type_2, weight))
    # If no path can have stopped the other way before, a boundary's error is at least its tail.
    accepted, rejected = len(weight) * may_accept, len(weight) * may_reject
    if not last and (n == looks.ns[0] or not rejects_early):
        accepted = int(np.sum(np.cumsum(type_2[:accepted]) <= 1 + ROUNDING))
    if not last and (n == looks.ns[0] or not accepts_early):
        rejected = int(np.sum(np.cumsum(type_1[::-1][:rejected]) <= 1 + ROUNDING))
    return Look(
        n, first, type_1, type_2, weight, may_accept, may_reject, first + accepted, stop - rejected
    )


def _step(look: Look, later: Look, log_factorial: Floats) -> Any:
    """The share of the paths to a later count that pass an earlier one, at [earlier, later]."""

    def log_choose(n: int, k: Ints) -> Floats:
        return np.asarray(log_factorial[n] - log_factorial[k] - log_factorial[n - k])

    gap, shape = later.n - look.n, (len(look.weight), len(later.weight))
    # A short gap reaches few of the later counts, and then a sparse matrix is smaller and quicker.
    banded = 4 * gap < shape[1] - 40
    y = look.counts[:, None]
    added = np.arange(gap + 1) if banded else later.counts - y
    column = y + added - later.first
    possible = (added >= 0) & (added <= gap) & (column >= 0) & (column < shape[1])
    added = np.clip(added, 0, gap)
    log_share = log_choose(look.n, y) + log_choose(gap, added) - log_choose(later.n, y + added)
    share = np.exp(log_share) * possible
    if not banded:
        return share
    from scipy import sparse

    starts = np.append(0, np.cumsum(possible.sum(axis=1)))
    return sparse.csr_array((share[possible], column[possible], starts), shape=shape)
