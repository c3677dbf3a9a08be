"""The guide's figures."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

import exactroc as er
from exactroc import ttest
from exactroc.plot.charts import rule
from exactroc.plot.style import BLACK, BLUE, GREY, PALETTE
from exactroc.studies.figures import legend, panels
from exactroc.studies.guide import tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_TWO_PANELS = (9, 4.2)


def _curves(ax: Any, x: Any, series: Mapping[str, Any], **axis: Any) -> dict[str, dict[str, Any]]:
    """Lines that differ in colour and in dash. Gives their legend."""
    styles = zip(series, PALETTE, _DASHES, strict=False)
    entries = {name: {"color": colour, "linestyle": dash} for name, colour, dash in styles}
    for name, y in series.items():
        ax.plot(x, y, **entries[name])
    ax.set(**axis)
    return entries


def _ladder(first: int, last: int) -> Any:
    return np.unique(np.geomspace(first, last, 50).round().astype(int))


def approximations() -> Figure:
    """Jeffreys's formula divided by the exact Bayes factor under a Cauchy prior of scale 1."""
    figure, (ax,) = panels()
    t, exact = np.linspace(0, 5, 101), ttest.BayesFactor(prior=er.Cauchy(1))
    series = {
        f"n = {n:,}": ttest.jeffreys_bf10(t, n) / exact.bf10(t, n) for n in (100, 300, 1000, 10**4)
    }
    legend(figure, _curves(ax, t, series, xlabel="t", ylabel="Approximate / exact"), columns=4)
    return figure


def critical_t() -> Figure:
    """Lindley's paradox: the t that a Bayes factor needs falls at first and then grows without
    bound, while the p-value's settles at 1.96.
    """
    figure, (ax,) = panels()
    ns = _ladder(5, 10**6)
    tests = tables.POWER_TESTS | {"BF10 > 30": ttest.BayesFactor(30)}
    series = {name: [er.partition(t, n).upper_min for n in ns] for name, t in tests.items()}
    axis = {"xscale": "log", "xlabel": "n", "ylabel": "Critical t", "ylim": (1.5, 6)}
    legend(figure, _curves(ax, ns, series, **axis), columns=4)
    return figure


def bounds() -> Figure:
    """The most evidence that a p-value can stand for, and what the default prior gives. The
    variance is known.
    """
    figure, (ax,) = panels()
    p = np.geomspace(1e-4, 0.3, 60)
    z, default = tables.z_of(p), ttest.BayesFactor(known_variance=True)
    series = {
        "Bound over all priors": ttest.likelihood_ratio_bound(z),
        "Bound over unimodal symmetric priors": ttest.unimodal_bound(z),
        **{f"Default prior, n = {n:,}": default.bf10(z, n) for n in (100, 10**4)},
    }
    rule(ax, y=1)
    axis = {"xscale": "log", "yscale": "log", "xlabel": "Two-sided p-value", "ylabel": "BF10"}
    legend(figure, _curves(ax, p, series, **axis), columns=2)
    return figure


def power() -> Figure:
    """Power against n, for a small and a medium effect. The grey line is 80%."""
    figure, axes = panels(1, 2, _TWO_PANELS, sharey=True)
    for ax, d, last in zip(axes, (0.2, 0.5), (800, 120), strict=True):
        ns = _ladder(4, last)
        series = {name: er.rates(test, ns, d).reject for name, test in tables.POWER_TESTS.items()}
        rule(ax, y=0.8)
        entries = _curves(ax, ns, series, title=f"d = {d}", xlabel="n", ylabel="P(reject H0)")
        ax.label_outer()
    legend(figure, entries, columns=3)
    return figure


def evidence_for_null() -> Figure:
    """Three priors on d, and the chance that each gives BF01 > 10 when the null is true."""
    figure, (left, right) = panels(1, 2, _TWO_PANELS)
    d, ns, priors = np.linspace(-2, 2, 801), _ladder(10, 10**4), tables.NULL_PRIORS
    densities = {name: prior.pdf(d) for name, prior in priors.items()}
    _curves(left, d, densities, xlabel="d", ylabel="Prior density")
    series = {k: er.rates(ttest.BayesFactor(10, prior=p), ns, 0).accept for k, p in priors.items()}
    axis = {"xscale": "log", "xlabel": "n", "ylabel": "P(BF01 > 10 | d = 0)"}
    legend(figure, _curves(right, ns, series, **axis), columns=3)
    return figure


def sensitivity() -> Figure:
    """BF10 for t = 2.5 and n = 50 over three families of priors, with the two bounds. The
    non-local family is not unimodal.
    """
    figure, (ax,) = panels()
    t, n, scales = tables.EXAMPLE_T, tables.EXAMPLE_N, np.geomspace(0.02, 5, 60).tolist()
    families = {
        "Cauchy": map(er.Cauchy, scales),
        "Normal": (er.Normal(0, scale) for scale in scales),
        "Non-local": map(er.NormalMoment, scales),
    }
    series = {k: er.prior_sensitivity(tables.DEFAULT, t, n, v).bf10 for k, v in families.items()}
    series["Bound, unimodal"] = np.full(len(scales), ttest.unimodal_bound(t, n - 1))
    series["Bound, all priors"] = np.full(len(scales), ttest.likelihood_ratio_bound(t, n - 1))
    rule(ax, y=1)
    axis = {"xscale": "log", "yscale": "log", "xlabel": "The prior's scale", "ylabel": "BF10"}
    legend(figure, _curves(ax, scales, series, ylim=(0.1, 30), **axis), columns=3)
    return figure


def calibration() -> Figure:
    """With data from the priors and n = 50, the true odds of H1 among the studies whose BF10 falls
    in a range lie in that range.
    """
    figure, (ax,) = panels(size=(5.5, 4.6))
    table = tables.calibration()
    ax.hlines(table["odds"], table["low"], table["high"], color=BLUE, linewidth=2.5)
    ax.plot([0.1, 130], [0.1, 130], color=GREY, linewidth=1, zorder=0)
    ax.set(xscale="log", yscale="log", xlabel="Range of BF10")
    ax.set_ylabel("P(range | H1) / P(range | H0)")
    return figure


def one_sided() -> Figure:
    """The posterior probability of H0 against the one-sided p-value, from even odds. It follows the
    p-value when H0 is d ≤ 0, and not when H0 is d = 0.
    """
    figure, axes = panels(1, 2, _TWO_PANELS, sharey=True, sharex=True)
    for ax, n in zip(axes, (20, 1000), strict=True):
        p, directional, point = tables.null_probabilities(np.linspace(0, 4, 81), n).values()
        series = {"H0: d ≤ 0": directional, "H0: d = 0": point}
        ax.plot([1e-4, 1], [1e-4, 1], color=BLACK, linewidth=0.6)
        labels = {"title": f"n = {n:,}", "xlabel": "One-sided p-value", "ylabel": "P(H0 | t)"}
        scales = {"xscale": "log", "yscale": "log", "xlim": (5e-4, 0.5), "ylim": (5e-4, 1.2)}
        entries = _curves(ax, p, series, **labels, **scales)
        ax.label_outer()
    legend(figure, entries | {"Equal to p": {"color": BLACK, "linewidth": 0.6}}, columns=3)
    return figure


def optional_stopping() -> Figure:
    """False positives pile up when there is no effect and every observation from the tenth on
    brings a look. The grey line is 5%.
    """
    figure, axes = panels(1, 2, _TWO_PANELS, sharey=True)
    for ax, (data, results) in zip(axes, tables.peeking().items(), strict=True):
        series = {name: np.cumsum(rates.reject_by_look) for name, (_, rates) in results.items()}
        looks, _ = next(iter(results.values()))
        rule(ax, y=0.05)
        labels = {"title": data, "xlabel": "n", "ylabel": "P(H0 has been rejected by n)"}
        entries = _curves(ax, looks.ns, series, ylim=(0, 0.5), **labels)
        ax.label_outer()
    legend(figure, entries, columns=3)
    return figure
