"""`optimal_design`: the boundaries that need the fewest patients on average."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from exactroc.analysis.rates import rates
from exactroc.binomial.boundaries import Boundaries
from exactroc.binomial.engine.truth import checked_truth
from exactroc.core import checks
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.limits import MAX_OPTIMAL_LOOKS, MAX_OPTIMAL_N
from exactroc.core.looks import Looks
from exactroc.core.progress import status_line
from exactroc.core.table import Table, show
from exactroc.design.optimal_search import Search
from exactroc.design.requirements import Requirements

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class OptimalDesign(Result):
    """The answer of `optimal_design`.

    Attributes
    ----------
    design : Boundaries
    expected_n : float
        The design's, at `minimize_at`.
    lower_bound : float
        No boundaries on these looks that meet alpha and power have a smaller expected n. With few
        looks or few patients the bound is loose: it would take drawing lots to reach it.
    exhaustive : bool
        Whether the search proved that no boundaries on these looks are better.
    minimize_at : float or prior
    """

    design: Boundaries
    expected_n: float
    lower_bound: float
    exhaustive: bool
    minimize_at: Any
    _wanted: Requirements

    @property
    def table(self) -> Table:
        """The design's own table, with a row for each look."""
        return self.design.table

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the boundaries."""
        return self.design.plot(ax)

    def _summary(self) -> Summary:
        wanted, design = self._wanted, self.design
        result = rates(design, design.looks, [wanted.null, wanted.theta])
        gap = f"the design is {self.expected_n / self.lower_bound - 1:.2%} above it"
        proved = ", and no boundaries do better" if self.exhaustive else ""
        facts: dict[str, object] = {
            "expected_n": f"{show(self.expected_n)} at {show(self.minimize_at)}",
            "lower_bound": f"{show(self.lower_bound)} ({gap}{proved})",
            "size": result.reject[0],
            "power": result.reject[1],
            "largest n": result.n_quantile(1).max(),
        }
        return Summary(f"Optimal design for {wanted}", facts, self.table)


@isolated
def optimal_design(
    looks: Any,
    null: float,
    theta: float,
    *,
    alpha: float = 0.05,
    power: float = 0.8,
    minimize_at: Any = None,
) -> OptimalDesign:
    """One-sided boundaries on one count with the least expected n, and a bound on what is possible.

    The design meets `alpha` and `power` exactly, and an error rate equal to its limit meets it. Its
    stops are binding. In a small trial the search is exhaustive. In a large one `.lower_bound`
    shows how much could be left to gain.

    Parameters
    ----------
    looks : Looks, or increasing sample sizes
        The design stops early to reject and to accept, unless `Looks.stop_on` says otherwise.
    null, theta : float
        The proportion under H0, and the one to detect, which may be above or below it.
    alpha : float
        The largest one-sided type I error.
    power : float
        The least power at `theta`.
    minimize_at : float or prior, optional
        Where the expected n is taken. By default, at the null.

    Raises
    ------
    ValueError
        If no design on these looks meets both limits.

    Examples
    --------
    For 20% against 40%, Simon's two stages take 30.4 patients on average. A third look saves more:

    >>> best = optimal_design([18, 36, 54], 0.2, 0.4, power=0.9)
    >>> best.design.lower, best.design.upper, round(best.expected_n, 2)
    ((3, 9, 16), (8, 13, 17), 28.95)
    """
    wanted, looks = Requirements(null, theta, alpha, power), _checked_looks(looks)
    truth = checked_truth(wanted.null if minimize_at is None else minimize_at, "minimize_at")
    if truth.shape:
        raise TypeError(checks.complaint("minimize_at", minimize_at, "one value, or a prior"))
    failure = f"no design on {looks} for {wanted}"
    if not wanted.within_reach(looks.ns[-1]):
        least = wanted.least_n(MAX_OPTIMAL_N)
        raise ValueError(f"there is {failure}: any test needs at least {least:,} patients")
    search = Search(looks, wanted, truth)
    with status_line() as progress:
        search.run(progress)
    if (design := search.best.design) is None:
        verdict = "there is" if search.proved else "the search found"
        raise ValueError(
            f"{verdict} {failure}: counts are too coarse to meet both limits; add a few patients"
        )
    (minimize_at,) = truth.items()
    expected_n = float(rates(design, looks, minimize_at).expected_n)
    return OptimalDesign(design, expected_n, search.bound.value, search.proved, minimize_at, wanted)


def _checked_looks(looks: Any) -> Looks:
    if not isinstance(looks, Looks):
        if not checks.is_sequence(looks):
            allowed = "the sample size at each look, such as [20, 40] or range(1, 41)"
            raise TypeError(checks.complaint("looks", looks, allowed))
        looks = Looks(looks)
    if len(looks) > MAX_OPTIMAL_LOOKS or looks.ns[-1] > MAX_OPTIMAL_N:
        allowed = f"at most {MAX_OPTIMAL_LOOKS:,} looks, up to n = {MAX_OPTIMAL_N:,}"
        raise ValueError(checks.complaint("looks", looks, allowed))
    checked: Looks = looks
    return checked
