"""`simon`, against clinfun and against a search that tries every design."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import exactroc as er
from exactroc import simon
from exactroc.design import two_stage
from tests.design.every_design import CASES, two_stage_designs

# ph2simon of the R package clinfun 1.1.5. For each null, theta, alpha, power and nmax, the optimal
# and then the minimax design, as r1, n1, r, n, EN(p0) and PET(p0).
CLINFUN = """
.1  .3  .05  .8 100   1  10   5  29 15.01412035 .7360989291     1  15   5  25 19.50956981 .549043019
.2  .4  .05  .9 100   4  19  15  54 30.43491495 .6732881443     5  24  13  45 31.22625892 .655892432
.05 .15 .05  .8 150   1  23   5  56 33.57912533 .6794204444     1  30   5  52 39.82207434 .553542075
.3  .45 .05  .9 150  13  40  40 110 60.77256534 .7032490666    27  77  33  88 78.51223872 .862523753
.5  .6  .05  .9 300  54 104 128 233 144.2572568 .6879282421    58 117 118 213 165         .5
.4  .47 .025 .9 750  90 215 279 641 327.7329340 .7353686996   130 323 232 526 412.2918731 .560138556
"""


def numbers(design):
    """r1, n1, r and n."""
    assert design.upper == (None, design.lower[1] + 1)
    return design.lower[0], design.looks.ns[0], design.lower[1], design.looks.ns[1]


@pytest.mark.parametrize("line", CLINFUN.strip().splitlines(), ids=lambda line: line[:7])
def test_it_agrees_with_clinfun(line):
    values = tuple(map(float, line.split()))
    (null, theta, alpha, power, max_n), optimal, minimax = values[:5], values[5:11], values[11:]
    found = simon(null, theta, alpha=alpha, power=power, max_n=max_n)
    assert (numbers(found.optimal), numbers(found.minimax)) == (optimal[:4], minimax[:4])
    first, *_, last = found.table.rows()
    for row, expected in ((last, optimal), (first, minimax)):
        shown = [row[name] for name in ("r1", "n1", "r", "n", "expected_n", "early_stop")]
        assert shown == pytest.approx(expected, rel=1e-9)
        assert row["size"] <= alpha
        assert row["power"] >= power
    assert found.exhaustive
    assert er.size(found.optimal, found.optimal.looks) == pytest.approx(last["size"])


def test_the_admissible_designs_and_their_weights_agree_with_clinfun():
    found = simon(0.2, 0.4, power=0.9)
    assert list(map(numbers, found.admissible)) == [
        (5, 24, 13, 45),
        (4, 20, 14, 49),
        (4, 19, 15, 54),
    ]
    assert found.table["q_low"].round(3).tolist() == [0.108, 0.058, 0]
    assert found.table["q_high"].round(3).tolist() == [1, 0.108, 0.058]


def check_against_every_design(null, theta, alpha, power, max_n):
    every = two_stage_designs(null, theta, alpha, power, max_n)
    if not every:
        with pytest.raises(ValueError, match=f"fits within max_n = {max_n}"):
            simon(null, theta, alpha=alpha, power=power, max_n=max_n)
        return None
    found = simon(null, theta, alpha=alpha, power=power, max_n=max_n)
    assert numbers(found.minimax) == every[0][1:]
    assert numbers(found.optimal) == min(every, key=lambda d: round(d[0], 10))[1:]
    for q in np.linspace(0, 1, 21):
        least = min(q * d[4] + (1 - q) * d[0] for d in every)
        assert min(q * found.table["n"] + (1 - q) * found.table["expected_n"]) == pytest.approx(
            least
        )
    return found


@pytest.mark.parametrize("seed", range(24 * CASES))
def test_it_finds_what_trying_every_design_finds(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    null = round(rng.uniform(0.01, 0.7), 3)
    theta = round(min(null + rng.uniform(0.17, 0.5), 0.99), 3)
    alpha, power = rng.choice([0.002, 0.025, 0.051, 0.1, 0.4]), rng.choice([0.55, 0.8, 0.9, 0.99])
    # Small batches make a small trial go through the pruning that a large one does.
    monkeypatch.setattr(two_stage, "_BATCH", 5 if seed % 2 else 1500)
    check_against_every_design(null, theta, float(alpha), float(power), 44)


@pytest.mark.parametrize("theta", [Fraction(9, 10), Fraction(7, 8)])
def test_an_error_rate_equal_to_its_limit_meets_it_and_a_hair_more_does_not(theta):
    null, hair = Fraction(1, 2), Fraction(1, 10**30)
    design = simon(null, theta, alpha=0.1).optimal
    size, power = er.rates(design, design.looks, [null, theta], exact=True).reject
    assert check_against_every_design(null, theta, size, power, 14).optimal == design
    assert check_against_every_design(null, theta, size - hair, power, 14).optimal != design
    assert check_against_every_design(null, theta, size, power + hair, 14).optimal != design


def test_the_exact_rates_of_a_fixed_test_as_limits_give_that_test_stopped_once_it_cannot_reject():
    """By Neyman and Pearson's lemma, nothing else on 80 patients has these rates."""
    test = er.PValue(0.05, alternative="greater")
    size, power = er.rates(test, 80, [0.5, 0.65], exact=True).reject
    r = er.partition(test, 80).upper_min - 1
    r1, n1, *last = numbers(simon(0.5, 0.65, alpha=size, power=power).minimax)
    assert (r1 + 80 - n1, *last) == (r, r, 80)
    assert simon(0.5, 0.65, alpha=size, power=power + Fraction(1, 10**40)).minimax.looks.ns[1] > 80


def test_below_the_null_it_rejects_on_few_events():
    below, above = simon(0.9, 0.7), simon(0.1, 0.3)
    assert (below.optimal.accept_upper, below.optimal.reject_lower) == ((9, 24), (None, 23))
    assert [below.table[name][-1] for name in ("r1", "n1", "r", "n")] == [9, 10, 24, 29]
    for name in ("expected_n", "early_stop", "size", "power"):
        assert below.table[name] == pytest.approx(above.table[name])
    assert "at least r1 events; reject H0 with fewer than r" in repr(below)


@pytest.mark.parametrize(("alpha", "power"), [(1e-12, 0.8), (0.05, 1 - 1e-12), (0.9, 0.99)])
def test_extreme_limits_are_met_exactly(alpha, power):
    for design in simon(0.2, 0.6, alpha=alpha, power=power).admissible:
        size, reached = er.rates(design, design.looks, [0.2, 0.6], exact=True).reject
        assert size <= Fraction(str(alpha))
        assert reached >= Fraction(str(power))


def test_it_says_when_max_n_cut_off_the_optimum():
    cut = simon(0.2, 0.4, power=0.9, max_n=53)
    assert (numbers(cut.optimal), cut.exhaustive) == ((4, 20, 14, 49), False)
    assert "max_n = 53 cut off a better design, with n = 54" in repr(cut)
    assert "cut off" not in repr(simon(0.2, 0.4, power=0.9, max_n=54))


def test_it_says_when_the_size_limit_ended_the_search(monkeypatch):
    monkeypatch.setattr(two_stage, "MAX_TWO_STAGE_N", 50)
    found = simon(0.2, 0.4, power=0.9)
    assert not found.exhaustive
    assert "a better design may lie beyond" in repr(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_n": 20}, "max_n = 20: any test needs at least 23 patients"),
        ({"max_n": 24}, "max_n = 24: the smallest has n = 25"),
        ({"theta": 0.101}, "the limit of 3,000"),
        ({"theta": 0.1}, "theta must be above or below the null, got 0.1"),
        ({"theta": 30}, "theta must be a number strictly between 0 and 1, got 30"),
        ({"alpha": 0.8, "power": 0.05}, "power must be above alpha"),
        ({"alpha": 1e-300}, "alpha must be at least 1e-250"),
        ({"max_n": 50.5}, "max_n must be a whole number"),
    ],
)
def test_refusals_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        simon(**{"null": 0.1, "theta": 0.3} | arguments)


def test_it_prints_plots_and_pickles():
    with np.errstate(all="raise"):
        found = pickle.loads(pickle.dumps(simon(0.1, 0.3)))
    for text in (repr(found), found._repr_html_()):
        assert all(part in text for part in ("1/10", "5/29", "15.0141", "0.736099"))
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert found.plot(figure.subplots()).lines[1].get_xdata().tolist() == [25, 26, 27, 29]
