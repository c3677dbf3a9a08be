"""The thesis's figures over the outcomes y of one experiment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

import exactroc as er
from exactroc.plot.style import BLACK, BLUE, GREY, PALETTE, VERMILION, YELLOW
from exactroc.studies.figures import legend, panels
from exactroc.studies.thesis.design import PRIORS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BAR = {"linewidth": 8, "solid_capstyle": "butt"}
_MARGINALS_LEGEND: dict[str, dict[str, Any]] = {
    "P(y | M0)": {"color": BLUE, **_BAR},
    "P(y | M1)": {"color": GREY, **_BAR},
    "BF10": {"color": VERMILION, "marker": "o", "linestyle": "none"},
}


def _under_null(ax: Any, n: int, chosen: Any, colour: str) -> None:
    y = np.arange(n + 1)
    ax.bar(y, er.BayesFactor().marginals(y, n).m0, color=np.where(chosen, colour, GREY))
    ax.set(xlabel="Heads, y", ylabel="P(y | θ = 0.5)")
    ax.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])


def binomial() -> Figure:
    """Ten flips of a fair coin. The outcomes at least as extreme as 7 heads are blue."""
    figure, (ax,) = panels(size=(6, 3.5))
    _under_null(ax, 10, abs(np.arange(11) - 5) >= 2, BLUE)
    ax.set_xticks(range(11))
    return figure


def _marginals(ax: Any, test: er.BayesFactor, n: int = 20) -> Any:
    """Gives the second axes, which hold BF10."""
    y = np.arange(n + 1)
    m0, m1 = test.marginals(y, n)
    ax.bar(y - 0.2, m0, 0.4, color=BLUE)
    ax.bar(y + 0.2, m1, 0.4, color=GREY)
    ax.set(xlabel="Heads, y", ylabel="Marginal likelihood", xticks=range(0, n + 1, 5))
    right = ax.twinx()
    right.semilogy(y, test.bf10(y, n), "o", color=VERMILION, markersize=4)
    right.set_ylabel("BF10")
    right.spines["top"].set_visible(False)
    return right


def marginals() -> Figure:
    """Twenty flips: the marginal likelihoods of M0 (θ = 0.5) and a uniform M1, and BF10."""
    figure, (ax,) = panels()
    bf10 = er.BayesFactor().bf10(15, 20)
    arrow = {"arrowstyle": "->", "color": BLACK, "shrinkB": 4}
    _marginals(ax, er.BayesFactor()).annotate(
        f"y = 15\nBF10 = {bf10:.2f}", (15, bf10), (15, 300), ha="center", arrowprops=arrow
    )
    legend(figure, _MARGINALS_LEGEND, columns=3)
    return figure


def priors() -> Figure:
    """The priors of the four experiments."""
    figure, axes = panels(2, 2, (6.5, 4.6), sharex=True, sharey=True)
    theta = np.linspace(0, 1, 201)
    for ax, (experiment, prior), colour in zip(axes, PRIORS.items(), PALETTE, strict=False):
        ax.plot(theta, prior.pdf(theta), color=colour)
        ax.fill_between(theta, prior.pdf(theta), color=colour, alpha=0.2, linewidth=0)
        ax.set(title=f"Experiment {experiment}: {prior}", xlabel="θ", ylabel="Density")
        ax.set(xlim=(0, 1), ylim=(0, 5.2))
        ax.label_outer()
    return figure


def marginals_by_prior() -> Figure:
    """How the prior shapes the rejection region of BF10 > 3 at n = 20. The thesis's third panel is
    Beta(1, 5) by its caption and symmetric by its text, so both are here.
    """
    figure, axes = panels(2, 2, (9, 6), sharey=True)
    for ax, experiment in zip(axes, (1, 3, 2, 4), strict=True):
        test = er.BayesFactor(3, prior=PRIORS[experiment])
        regions = er.partition(test, 20)
        for span in ((-0.5, regions.lower_max + 0.5), (regions.upper_min - 0.5, 20.5)):
            ax.axvspan(*span, color=YELLOW, alpha=0.35, linewidth=0)
        _marginals(ax, test).set_ylim(0.01, 1e6)
        ax.set(title=f"{test.prior}: rejects at {regions.reject}", xlim=(-0.5, 20.5))
    legend(figure, _MARGINALS_LEGEND | {"Rejection region": {"color": YELLOW, **_BAR}}, columns=4)
    return figure


def _described(test: Any) -> str:
    if isinstance(test, er.PValue):
        share = "" if test.upper_share == 0.5 else f", upper share {test.upper_share:g}"
        return f"p ≤ {test.alpha:g}{share}"
    if isinstance(test.threshold, tuple):
        return "BF10 > {:g} below, > {:g} above".format(*test.threshold)
    return f"BF10 > {test.threshold:g}"


def _matched_regions(prior: er.Beta, n: int) -> Figure:
    figure, axes = panels(2, 2, (8.5, 5.6), sharex=True, sharey=True)
    p, bf = er.PValue(0.05), er.BayesFactor(3, prior=prior)
    tests = [p, bf, er.match(p, bf, n).test, er.match(bf, p, n).test]
    for ax, test, lead in zip(axes, tests, ("", "", "Matched: ", "Matched: "), strict=True):
        regions = er.partition(test, n)
        _under_null(ax, n, regions.decisions == er.Decision.REJECT, VERMILION)
        for span in ((-0.5, regions.lower_max + 0.5), (regions.upper_min - 0.5, n + 0.5)):
            ax.axvspan(*span, color=VERMILION, alpha=0.12, linewidth=0)
        facts = f"rejects at {regions.reject}; false positives {er.size(test, n):.4f}"
        ax.set_title(f"{lead}{_described(test)}\n{facts}", fontsize=10)
        ax.set_xlim(-0.5, n + 0.5)
        ax.label_outer()
    return figure


def matched_regions() -> Figure:
    """The rejection regions of alpha = 0.05 and of BF10 > 3 under a uniform prior, each above the
    other method matched to it. The thesis does not state n. This is 50, since at 20 all four agree.
    """
    return _matched_regions(PRIORS[1], 50)


def directed_regions() -> Figure:
    """Beta(2, 1) and n = 20: a Bayes factor matched to alpha = 0.05, and a directed p-value matched
    to BF10 > 3.
    """
    return _matched_regions(er.Beta(2, 1), 20)
