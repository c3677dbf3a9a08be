"""The law at the end of a study, against closed forms, identities and raw simulated data."""

import math

import numpy as np
import pytest
from scipy import special, stats

import exactroc as er
from exactroc import Beta, Decision, Looks, ttest, twoarm

TENS = Looks(range(10, 101, 10))


@pytest.mark.parametrize(
    ("n", "theta", "mean", "given_reject"),
    [  # from a plain enumeration with scipy.stats.binom
        (100, 0.55, 0.55, 0.6282432910530629),
        (TENS, 0.6, 0.6384266062644115, 0.6932895714557303),
    ],
)
def test_the_estimate_at_the_stop(n, theta, mean, given_reject):
    for given, wanted in ((None, mean), ("reject", given_reject), (Decision.REJECT, given_reject)):
        law = er.distribution(er.PValue(), n, theta, "estimate", given=given)
        assert law.mean == pytest.approx(wanted, rel=1e-12)
    assert law.probability == pytest.approx(er.rates(er.PValue(), n, theta).reject, rel=1e-12)


@pytest.mark.parametrize(
    ("test", "n", "null"),
    [
        (er.BayesFactor(), 10_000, 0.5),
        (er.BayesFactor(10, null=0.2, alternative="greater"), Looks(range(10, 1001)), 0.2),
        (ttest.BayesFactor(10), 2, 0),
        (ttest.BayesFactor(10), Looks(range(10, 110)), 0),
        (ttest.BayesFactor(groups=2, ratio=1.5, alternative="less"), Looks([20, 40, 60]), 0),
        (ttest.BayesFactor(prior=er.Normal(0.3, 0.2)), Looks([5, 9], stop_on={Decision.ACCEPT}), 0),
        (ttest.BayesFactor(10, known_variance=True), Looks([20, 40, 600]), 0),
    ],
)
def test_a_bayes_factor_has_mean_one_under_its_null(test, n, null):
    assert er.distribution(test, n, null).mean == pytest.approx(1, abs=2e-9)


def test_on_two_arms_that_holds_on_average_over_the_null_prior():
    nodes, weights = special.roots_sh_legendre(31)  # exact for a polynomial of degree 60
    means = [er.distribution(twoarm.BayesFactor(), Looks([10, 20, 30]), (p, p)).mean for p in nodes]
    assert weights @ means == pytest.approx(1, abs=1e-11)


@pytest.mark.parametrize("options", [{}, {"groups": 2, "alternative": "less"}, {"null": 0.4}])
def test_a_continuous_p_value_is_uniform(options):
    test, x = ttest.PValue(**options), np.array([1e-6, 0.05, 0.5, 0.999])
    law = er.distribution(test, 7, test.null)
    assert law.cdf(x) == pytest.approx(x, abs=1e-9)
    assert law.quantile(x) == pytest.approx(x, abs=1e-9)
    assert (law.mean, law.std) == pytest.approx((0.5, 12**-0.5), abs=1e-9)


def test_the_observed_d_is_a_scaled_noncentral_t():
    law, exact = (
        er.distribution(ttest.PValue(), 6, 0.4, "estimate"),
        stats.nct(5, 0.4 * 6**0.5, scale=6**-0.5),
    )
    assert (law.mean, law.std) == pytest.approx((exact.mean(), exact.std()), abs=1e-9)
    assert law.quantile([0.01, 0.6]) == pytest.approx(exact.ppf([0.01, 0.6]), abs=1e-9)


def test_quantiles_and_ties_on_counts():
    law = er.distribution(er.PValue(), 4, 0.5, "estimate")
    assert law.quantile([0, 1 / 16, 0.0626, 5 / 16, 0.5, 1]).tolist() == [0, 0, 0.25, 0.25, 0.5, 1]
    assert law.cdf([-1, 0.25, 0.3, np.inf]) == pytest.approx([0, 5 / 16, 5 / 16, 1])
    assert er.distribution(er.PValue(null=0.1), 2, 0.1).cdf(0.02) == pytest.approx(0.01)
    assert er.distribution(er.PValue(), 2000, 0.5, "estimate").quantile([0, 1]).tolist() == [0, 1]


def test_a_very_rare_decision_can_be_conditioned_on():
    test = er.PValue(alternative="greater")
    law, y = er.distribution(test, 500, 0.1, "estimate", given="reject"), np.arange(269, 501)
    weights = special.softmax(stats.binom.logpmf(y, 500, 0.1))
    assert law.mean == pytest.approx(weights @ y / 500, rel=1e-11)


def test_ab_sizes():
    law = er.distribution(twoarm.BayesFactor(10), 100_000, (0.022, 0.02))
    assert 1 - law.cdf(10) == pytest.approx(
        er.rates(law.test, 100_000, law.theta).reject, abs=1e-10
    )
    law = er.distribution(twoarm.PValue(), (100_000, 50_000), (0.022, 0.02), "estimate")
    assert (law.mean, law.std) == pytest.approx(
        (0.002, math.sqrt((0.022 * 0.978 + 0.04 * 0.98) / 1e5))
    )


def studies(test, looks, theta, reps=40_000):
    """The outcome, n and decision at the end of simulated studies."""
    outcomes = list(test.model.sample(theta, looks.ns, reps, np.random.default_rng(5)))
    decisions = np.array([test.decide(y, n) for y, n in zip(outcomes, looks, strict=True)])
    stops = np.isin(decisions, list(test.may_stop_on))
    stops[-1] = True
    look, study = stops.argmax(axis=0), np.arange(reps)
    return np.array(outcomes)[look, study], np.array(looks.ns)[look], decisions[look, study]


@pytest.mark.parametrize("given", [None, "reject"])
@pytest.mark.parametrize("of", ["evidence", "estimate", "n", "function"])
@pytest.mark.parametrize(
    ("test", "theta"),
    [
        (er.BayesFactor(3), Beta(6, 4)),
        (er.Posterior(0.9, accept_below=0.2), 0.6),
        (ttest.BayesFactor(3), 0.3),
        (ttest.PValue(groups=2), er.Normal(0.4, 0.2)),
        (ttest.Statistic(lambda t, n: t * np.exp(-t * t / 9), 1.1, vectorized=True), 0.2),
        (twoarm.PValue(method="chi2"), (0.5, 0.3)),
        (twoarm.Posterior(0.9), (Beta(5, 5), 0.4)),
    ],
)
def test_it_agrees_with_simulated_studies(test, theta, of, given):
    looks = Looks([10, 25, 40])
    y, n, decision = studies(test, looks, theta)
    outcome = tuple(y.T) if y.ndim == 2 else y

    def wavy(y, n):
        return np.cos(2 * (y[0] - y[1] if isinstance(y, tuple) else y)) + n / 40

    if of == "evidence":
        values = test.thresholds(test.strength(y, n))
    elif of == "estimate":
        scale = np.sqrt(n / test.groups) if y.dtype == float else n
        values = (outcome[0] - outcome[1] if y.ndim == 2 else y) / scale
    else:
        values = n if of == "n" else wavy(outcome, n)
    values = values[decision == 1] if given else values
    law = er.distribution(
        test,
        looks,
        theta,
        wavy if of == "function" else of,
        given=given,
        vectorized=of == "function",
    )
    q = np.array([0.1, 0.5, 0.8])
    x, slack = law.quantile(q), 2.3 / math.sqrt(len(values))
    below, through = (
        (values[:, None] <= x + side * 1e-9 * abs(x)).mean(axis=0) for side in (-1, 1)
    )
    assert law.cdf(x) == pytest.approx(through, abs=slack)
    assert np.all((law.cdf(x) >= q - 1e-9) & (below <= q + slack))
    if of != "evidence":
        assert law.mean == pytest.approx(values.mean(), abs=2 * slack * values.std())
        assert law.std == pytest.approx(values.std(), rel=0.04)


@pytest.mark.parametrize(
    ("test", "theta", "effect"),
    [
        (er.CIRope((0.4, 0.6), method="wald"), 0.3, 0.3),
        (er.CIRope((0.4, 0.6), method="jeffreys"), 0, 0),
        (er.HDIRope((0.4, 0.6)), 0.7, 0.7),
        (ttest.CIRope((-0.1, 0.1), groups=2), 0.3, 0.3),
        (twoarm.CIRope((-0.05, 0.05)), (0.5, 0.4), 0.1),
        (twoarm.CIRope((0.8, 1.25), scale="ratio"), (0.5, 0.25), 2),
    ],
)
@pytest.mark.parametrize("looks", [Looks([30]), Looks([10, 20, 30])])
def test_coverage_agrees_with_simulated_studies(test, theta, effect, looks):
    y, n, _ = studies(test, looks, theta, 10_000)
    low, high = test.interval(y, n)
    covered = np.mean((low <= effect) & (effect <= high))
    assert er.coverage(test, looks, theta) == pytest.approx(covered, abs=0.011)


@pytest.mark.parametrize(
    ("test", "theta"),
    [
        (er.HDIRope((0.4, 0.6), prior=Beta(2, 3)), Beta(2, 3)),
        (twoarm.HDIRope((-0.1, 0.1)), (Beta(1, 1), Beta(1, 1))),
    ],
)
def test_a_credible_interval_covers_under_its_own_prior_however_one_stops(test, theta):
    assert er.coverage(test, Looks([4, 8, 12]), theta) == pytest.approx(0.95, abs=1e-9)


def test_a_moment_that_diverges_is_not_finite():
    assert er.distribution(ttest.BayesFactor(), 20, 0).std == np.inf
    assert er.distribution(ttest.PValue(), 3, 0.3, "estimate").std == np.inf
    assert er.distribution(ttest.BayesFactor(known_variance=True), 20, 0.2).mean == np.inf


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: er.distribution(ttest.PValue(), 2, 0.3, "estimate").mean, "no mean"),
        (lambda: er.distribution(ttest.PValue(), 9, er.Cauchy(1), "estimate").mean, "no mean"),
        (lambda: er.distribution(ttest.PValue(), 999, 0, lambda t, n: np.exp(t)).mean, "no mean"),
        (lambda: er.distribution(er.BayesFactor(), 10**9, 0.5).mean, "every outcome"),
        (lambda: er.distribution(twoarm.BayesFactor(), 10**4, (0.01, 0.01)).mean, "every outcome"),
        (lambda: er.distribution(er.PValue(), 4, 0.5, given="reject"), "can happen"),
        (lambda: er.distribution(ttest.PValue(), 9, 0, given="undecided"), "can happen"),
        (lambda: er.distribution(ttest.PValue(), TENS, 0, "n", given="undecided"), "can happen"),
        (lambda: er.distribution(twoarm.PValue(), 2, (0.5, 0.5), given="reject"), "can happen"),
        (lambda: er.distribution(er.CIRope((0.4, 0.6)), 20, 0.5), "no p-value"),
        (lambda: er.distribution(er.PValue(), 20, [0.5, 0.6]), "one value"),
        (lambda: er.distribution(ttest.PValue(groups=2, equal_var=False), 9, 0), "more than t"),
    ],
)
def test_what_cannot_be_given_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@pytest.mark.parametrize("test", [er.BayesFactor(10), ttest.BayesFactor(10)])
def test_the_plot_marks_the_thresholds_on_a_log_axis(test):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    law = er.distribution(test, TENS, 0.6)
    ax = law.plot()
    marked = [line.get_xdata()[0] for line in ax.lines if line.get_linestyle() == "--"]
    assert (ax.get_xscale(), marked) == ("log", [0.1, 10])
    assert "50% quantile" in repr(law)
    pyplot.close(ax.figure)
