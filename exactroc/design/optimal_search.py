"""The order in which the searches for optimal boundaries are tried.

Branch and bound settles a small trial. In a larger one it can miss, because its bounds take a
design that draws lots for a real one, and a lot at the last looks is worth a large part of alpha.
So the boundaries of the last looks are fixed in a few ways, and both searches start from each.
"""

import math
from collections.abc import Callable, Iterable, Iterator

from exactroc.binomial.engine.truth import CountTruth, checked_truth
from exactroc.core.looks import Looks
from exactroc.design.best_so_far import BestSoFar
from exactroc.design.branch_and_bound import branch_and_bound
from exactroc.design.lattice import Lattice
from exactroc.design.local_search import local_search
from exactroc.design.lower_bound import Bound, lower_bound
from exactroc.design.requirements import Requirements

# No further start is tried this close to the lower bound, or once there is a design and the starts
# have gone through this many looks between them.
_CLOSE_ENOUGH = 5e-4
_ENOUGH_LOOKS = 2000
_ENDING_LENGTHS = (1, 3, 9, 27)
# The relative precision of a bound that only chooses where to start.
_ROUGH = 1e-4
_PENALTIES = (0.01, 0.03, 0.1, 0.3, 1, 4)
# Partial designs at a look. The last search carries as many as these lattice points allow.
_NARROW, _WIDEST = 100, 20_000
_WIDE_POINTS = 2 * 10**6


class Search:
    """The answer is in `best`. `proved` says that no boundaries are better, or that none fit."""

    def __init__(self, looks: Looks, wanted: Requirements, truth: CountTruth) -> None:
        self._looks, self._wanted, self._truth = looks, wanted, truth
        self._lattice = lattice = Lattice(looks, wanted, truth)
        self.bound, self.best = lower_bound(lattice), BestSoFar(looks, wanted, lattice)
        self.proved = False

    def run(self, show: Callable[[str], None]) -> None:
        lattice, bound, best = self._lattice, self.bound, self.best
        for _ in self._attempts(show):
            if self.proved or best.to_beat <= bound.value * (1 + _CLOSE_ENOUGH):
                break
            found = f"{best.to_beat:.6g}" if best.design else "none yet"
            show(f"optimal_design: expected n {found}, lower bound {bound.value:.6g}")
        width = min(_WIDE_POINTS // lattice.points, _WIDEST)
        if not self.proved and width > _NARROW:
            self.proved = branch_and_bound(lattice, bound, best, width)

    def _attempts(self, show: Callable[[str], None]) -> Iterator[None]:
        """Tries to improve `best`, and pauses after each try."""
        lattice, best = self._lattice, self.best
        self.proved = branch_and_bound(lattice, self.bound, best, _NARROW)
        yield
        yield from self._from_each(_with_fixed_endings(lattice, self._wanted, self.bound))
        if not best.design:
            self._start_from_an_easier_search(show)
            yield
            lengths = _ENDING_LENGTHS if best.design else ()
            yield from self._from_each(
                lower_bound(lattice, best.edges[-k:], _ROUGH) for k in lengths
            )
        for penalty in _PENALTIES[1:] if best.design else ():
            local_search(lattice, best.edges, self.bound.positive_prices, penalty, best)
            yield

    def _from_each(self, starts: Iterable[Bound]) -> Iterator[None]:
        lattice, best = self._lattice, self.best
        for count, start in enumerate(starts, start=1):
            if start.value < best.to_beat:
                branch_and_bound(lattice, start, best, _NARROW)
                yield
            design = lattice.cheapest(start.prices, start.ending)
            for penalty in _PENALTIES:
                design = local_search(lattice, design, start.positive_prices, penalty, best)
                yield
            if best.design and count * len(lattice.looks) >= _ENOUGH_LOOKS:
                return

    def _start_from_an_easier_search(self, show: Callable[[str], None]) -> None:
        """Where hardly any design fits, take one that is best at the null, or has two stages."""
        looks, null = self._looks, self._wanted.null
        if self._truth.items() != [null]:
            schedules = [looks]
        else:
            *earlier, last = looks.ns
            firsts = earlier[::-1] if len(earlier) > 1 else []
            schedules = [Looks([n, last], stop_on=looks.stop_on) for n in firsts]
        for schedule in schedules:
            easier = Search(schedule, self._wanted, checked_truth(null))
            easier.run(lambda _: show("optimal_design: looking for any design that fits"))
            if easier.best.design:
                at = dict(zip(schedule, easier.best.edges, strict=True))
                edges = tuple(
                    look.fitted(*at.get(look.n, (0, look.stop))) for look in self._lattice.looks
                )
                for design in (edges, self._lattice.curtailed(edges)):
                    self.best.offer(design, self._lattice.spending(design).charge)
                return
            self.proved = easier.proved and schedule is looks
            show(f"optimal_design: no design on {schedule}")


def _with_fixed_endings(lattice: Lattice, wanted: Requirements, bound: Bound) -> Iterator[Bound]:
    """For each length, the two endings with the least bounds, of those cheapest at near prices."""
    null, theta = wanted.proportions
    # A price that rises by the odds ratio moves the last look's boundary by one count.
    log_odds_ratio = min(theta.logit - null.logit, 10)
    factors = [(math.exp(counts * log_odds_ratio), 1) for counts in (-0.4, -0.02, 0.02, 0.4)]
    kept = [bound]
    for length in (length for length in _ENDING_LENGTHS if length < len(lattice.looks)):
        endings = {
            lattice.cheapest(each.positive_prices * factor, each.ending)[-length:]
            for each in kept
            for factor in [*factors, (3, 3)]
        }
        bounds = (lower_bound(lattice, ending, _ROUGH) for ending in sorted(endings))
        possible = [each for each in bounds if each.value <= lattice.looks[-1].n]
        kept = sorted(possible, key=lambda each: each.value)[:2]
        yield from kept
