"""Finding a rule's regions: by search if its statistic is monotone, and else by enumeration."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from exactroc.binomial.engine.edges import GivenRegions, SearchedRegions, StoppingCounts
from exactroc.binomial.engine.enumeration import EnumeratedRegions, check_outcomes, enumerate_runs
from exactroc.binomial.engine.regions import FixedRegions
from exactroc.binomial.engine.split import Run
from exactroc.core.progress import tracked
from exactroc.core.rule import Rule
from exactroc.engine.thresholds import ThresholdRule, is_monotone
from exactroc.numerics.arrays import Ints


def all_monotone(rules: Sequence[Rule]) -> TypeGuard[Sequence[ThresholdRule]]:
    return all(map(is_monotone, rules))


def fixed_regions(rule: Rule, n: Ints) -> FixedRegions:
    if rule.varies_with_n and n.size and n.min() == n.max():
        rule = rule.at(int(n.max()))
    if is_monotone(rule):
        return SearchedRegions([rule], 0, n)
    return GivenRegions(rule, n) if isinstance(rule, StoppingCounts) else EnumeratedRegions(rule, n)


def runs_by_look(rules: Sequence[Rule], ns: Ints) -> list[list[Run]]:
    """The regions of rules[i] at ns[i]."""
    distinct = list(dict.fromkeys(rules))
    if len(distinct) == 1 and isinstance(distinct[0], StoppingCounts):
        return list(GivenRegions(distinct[0], ns).runs())
    monotone = [rule for rule in distinct if is_monotone(rule)]
    index: dict[Rule, int] = {rule: place for place, rule in enumerate(monotone)}
    which = np.array([index.get(rule, -1) for rule in rules])
    searched, others = np.flatnonzero(which >= 0), np.flatnonzero(which < 0)
    check_outcomes([rules[look] for look in others.tolist()], ns[others])
    runs = {
        look: enumerate_runs(rules[look], int(ns[look]))
        for look in tracked(others.tolist(), "Enumerating the outcomes")
    }
    if monotone:
        found = SearchedRegions(monotone, which[searched], ns[searched]).runs()
        runs |= zip(searched.tolist(), found, strict=True)
    return [runs[look] for look in range(len(ns))]
