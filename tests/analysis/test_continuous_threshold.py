"""The search for a threshold whose error rate changes smoothly."""

import math

import pytest

import exactroc as er
from exactroc import ttest
from exactroc.analysis.continuous_threshold import interpolated
from exactroc.ttest.model import TModel


def search(rate_at, fpr):
    """The alpha found from 0.05, where the error rate is `rate_at(alpha)`, and the steps taken."""
    start, asked = ttest.PValue(0.05), []

    def headroom_of(test):
        asked.append(test.alpha)
        return math.log(fpr / rate_at(test.alpha)) or 1e-300

    found = interpolated(start, headroom_of, start.cut, headroom_of(start))
    return found and found.alpha, len(asked)


@pytest.mark.parametrize("tests", [2, 5, 40])
def test_it_finds_sidaks_level_in_a_few_steps(tests):
    alpha, asked = search(lambda alpha: 1 - (1 - alpha) ** tests, 0.05)
    assert 1 - 1e-6 <= alpha / (1 - 0.95 ** (1 / tests)) <= 1
    assert len(f"{alpha:.15g}".lstrip("0.")) <= 7
    assert asked <= 6


def test_a_round_answer_is_kept():
    assert search(lambda alpha: 2 * alpha, 0.02) == (0.01, 2)


@pytest.mark.parametrize(
    "rate_at", [lambda alpha: 0.2, lambda alpha: 0.2 if alpha > 0.02 else 0.01]
)
def test_it_gives_up_on_a_rate_that_is_flat_or_jumps(rate_at):
    assert search(rate_at, 0.05)[0] is None


def test_calibrate_needs_four_passes_over_a_schedule(monkeypatch):
    passes, bind_looks = [], TModel.bind_looks
    monkeypatch.setattr(TModel, "bind_looks", lambda *a: passes.append(a) or bind_looks(*a))
    looks = er.Looks(range(10, 41))
    test = er.calibrate(ttest.BayesFactor(10, groups=2), looks, fpr=0.02)
    assert len(passes) <= 4
    assert 0.02 * (1 - 2e-6) < er.size(test, looks) <= 0.02
