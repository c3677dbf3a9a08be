"""`simon`: Simon's two-stage designs for a single-arm trial."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from exactroc.analysis.rates import rates
from exactroc.binomial.boundaries import Boundaries
from exactroc.core import checks
from exactroc.core.display import Result, Summary
from exactroc.core.isolation import isolated
from exactroc.core.limits import MAX_TWO_STAGE_N
from exactroc.core.progress import status_line
from exactroc.core.table import Table, show
from exactroc.design.requirements import Requirements
from exactroc.design.two_stage import Search, TwoStage
from exactroc.plot import charts
from exactroc.plot.style import axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class SimonDesigns(Result):
    """The answer of `simon`.

    Attributes
    ----------
    optimal : Boundaries
        The design with the least expected n at the null.
    minimax : Boundaries
        Of the designs with the least n, the one with the least expected n.
    admissible : tuple of Boundaries
        From `minimax` to `optimal`, each design that minimises q·n + (1 − q)·(expected n) for some
        weight q from 0 to 1.
    exhaustive : bool
        Whether no two-stage design of any size beats `optimal`. If false, `max_n` or the size
        limit cut the search short.
    """

    _wanted: Requirements
    _improving: tuple[TwoStage, ...]
    _cut_off: str | None

    @cached_property
    def _admissible(self) -> list[TwoStage]:
        """The lower convex hull of expected n against n."""
        hull: list[TwoStage] = []
        for design in self._improving:
            while len(hull) > 1 and _even_weight(*hull[-2:]) < _even_weight(hull[-1], design):
                hull.pop()
            hull.append(design)
        return hull

    @cached_property
    def admissible(self) -> tuple[Boundaries, ...]:
        return tuple(design.boundaries(self._wanted) for design in self._admissible)

    @property
    def minimax(self) -> Boundaries:
        return self.admissible[0]

    @property
    def optimal(self) -> Boundaries:
        return self.admissible[-1]

    @property
    def exhaustive(self) -> bool:
        return self._cut_off is None

    @cached_property
    def table(self) -> Table:
        """One row for each admissible design, which is the best for q from `q_low` to `q_high`.

        `expected_n`, `early_stop` and `size` are taken at the null, and `power` at theta.
        """
        wanted, designs = self._wanted, self._admissible
        results = [rates(d, d.looks, [wanted.null, wanted.theta]) for d in self.admissible]
        weights = [1.0, *(_even_weight(*pair) for pair in pairwise(designs)), 0.0]
        between = ["admissible"] * (len(designs) - 2)
        names = ["minimax", *between, "optimal"] if designs[1:] else ["minimax, optimal"]
        return Table(
            {
                "design": names,
                "r1": [wanted.successes(d.r1, d.n1) for d in designs],
                "n1": [d.n1 for d in designs],
                "r": [wanted.successes(d.r, d.n) for d in designs],
                "n": [d.n for d in designs],
                "expected_n": [result.expected_n[0] for result in results],
                "early_stop": [result.accept_by_look[0, 0] for result in results],
                "size": [result.reject[0] for result in results],
                "power": [result.reject[1] for result in results],
                "q_low": weights[1:],
                "q_high": weights[:-1],
            }
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the least expected n against the largest n allowed, and the admissible designs."""
        ax = axes(ax)
        labels = "Largest n", "Expected n at the null"
        steps = [d.n for d in self._improving], [d.expected_n for d in self._improving]
        charts.lines(ax, {"best within this n": steps}, *labels, drawstyle="steps-post")
        points = self.table["n"], self.table["expected_n"]
        charts.lines(ax, {"admissible": points}, *labels, marker="o", linestyle=":")
        for row in self.table.rows():
            if row["design"] != "admissible":
                text = "{design}\n{r1}/{n1}, {r}/{n}".format(**row)
                side, rise = ("right", -28) if row["design"] == "optimal" else ("left", 8)
                place = row["n"], row["expected_n"]
                ax.annotate(text, place, (0, rise), textcoords="offset points", ha=side)
        ax.margins(y=0.2)
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        return ax

    def _summary(self) -> Summary:
        stop, reject = ("least", "fewer") if self._wanted.counts_failures else ("most", "more")
        facts: dict[str, object] = {
            "rule": f"stop after n1 with at {stop} r1 events; reject H0 with {reject} than r of n",
            "cut off": [self._cut_off] if self._cut_off else [],
        }
        rows = list(self.table.rows())
        columns = {
            "design": self.table["design"],
            "r1/n1": ["{r1}/{n1}".format(**row) for row in rows],
            "r/n": ["{r}/{n}".format(**row) for row in rows],
            **{name: self.table[name] for name in ("expected_n", "early_stop", "size", "power")},
            "best for q": ["{q_low:.3f} to {q_high:.3f}".format(**row) for row in rows],
        }
        return Summary(f"Simon's two-stage designs for {self._wanted}", facts, Table(columns))


def _even_weight(smaller: TwoStage, larger: TwoStage) -> float:
    """The q at which both have the same q·n + (1 − q)·(expected n)."""
    saved = smaller.expected_n - larger.expected_n
    return saved / (saved + larger.n - smaller.n)


@isolated
def simon(
    null: float, theta: float, *, alpha: float = 0.05, power: float = 0.8, max_n: int | None = None
) -> SimonDesigns:
    """Simon's (1989) optimal and minimax two-stage designs, and the admissible ones between them.

    A design stops after n1 patients if at most r1 respond, and rejects H0 if more than r of n do.
    With theta below the null it stops on at least r1 events, and rejects on fewer than r.

    The search is exhaustive. An error rate equal to its limit meets it. Where several r fit, it
    takes the one with the least type I error, as Simon did.

    Parameters
    ----------
    null, theta : float
        The proportion under H0, and the one to detect.
    alpha : float
        The largest one-sided type I error.
    power : float
        The least power at `theta`.
    max_n : int, optional
        The most patients that can be had. By default there is no cap.

    Raises
    ------
    ValueError
        If no design fits, with how many patients it would take.

    Examples
    --------
    A response rate of 10% is of no interest, and one of 30% should not be missed:

    >>> designs = simon(0.1, 0.3)
    >>> designs.optimal.looks, designs.optimal.lower, designs.optimal.upper
    (Looks([10, 29]), (1, 5), (None, 6))
    >>> designs.minimax.looks
    Looks([15, 25])
    """
    wanted = Requirements(null, theta, alpha, power)
    cap = MAX_TWO_STAGE_N if max_n is None else checks.integer("max_n", max_n, 2)
    least_n = wanted.least_n(MAX_TWO_STAGE_N)
    if least_n > min(cap, MAX_TWO_STAGE_N):
        raise _no_design(wanted, cap, f"any test needs at least {least_n:,} patients")
    with status_line() as progress:
        search = Search(wanted, least_n, progress)
        search.find_minimax()
        if not search.found:
            raise _no_design(wanted, cap, f"it takes more than {MAX_TWO_STAGE_N:,} patients")
        if search.n > cap:
            raise _no_design(wanted, cap, f"the smallest has n = {search.n:,}")
        # The search goes on past max_n, to tell whether that cut off anything better.
        finished = search.find_optimal()
    best, cut_off = search.found[-1], None
    if best.n > cap:
        cut_off = (
            f"max_n = {cap:,} cut off a better design, with n = {best.n:,} and an expected n of "
            f"{show(best.expected_n)}"
        )
    elif not finished:
        cut_off = f"a better design may lie beyond n = {MAX_TWO_STAGE_N:,}, where the search ends"
    return SimonDesigns(wanted, tuple(d for d in search.found if d.n <= cap), cut_off)


def _no_design(wanted: Requirements, cap: int, reason: str) -> ValueError:
    limit = f"max_n = {cap:,}" if cap < MAX_TWO_STAGE_N else f"the limit of {MAX_TWO_STAGE_N:,}"
    return ValueError(f"no two-stage design for {wanted} fits within {limit}: {reason}")
