"""The benchmarks compare like with like. Nothing here is timed."""

import functools
import sys
import types

import numpy as np
import pytest

from benchmarks import binomial, ttest, twoarm
from benchmarks.harness import Floor, clear_caches

FLOORS = [
    job
    for suite in (binomial, ttest, twoarm)
    for job in suite.JOBS
    if isinstance(job.peer, Floor) and job.peer.same and "30 thetas" not in job.name
]


@pytest.mark.parametrize("job", FLOORS, ids=lambda job: job.name)
def test_each_floor_gives_our_numbers(job):
    np.testing.assert_allclose(np.ravel(job.ours()), np.ravel(job.peer.work()), rtol=1e-7)


def test_the_caches_of_classes_are_cleared_too(monkeypatch):
    cached = [functools.cache(lambda *_: 1) for _ in range(5)]

    class Holder:
        method, of_class = cached[0], classmethod(cached[1])
        static, attribute = staticmethod(cached[2]), property(cached[3])

    module = types.ModuleType("exactroc.example")
    module.Holder, module.function = Holder, cached[4]
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for function in cached:
        function()
    clear_caches()
    assert [function.cache_info().currsize for function in cached] == [0] * 5
