"""How often `check_rates` fails correct studies, and catches faulty ones.

`python -m benchmarks.checker [STUDIES [KIND ...]]`. The first two tables use the thesis's first
experiment: 1,820 cells of 1,000 repetitions, in which all thresholds and methods share the draws of
their (n, h). The third has the other kinds of table, from `benchmarks.simulations`; a KIND selects
those whose name contains it.
"""

import sys

import numpy as np

import exactroc as er
from benchmarks import rules, simulations
from exactroc.studies.thesis.design import HS, NS, THRESHOLDS

REPS = 1000


class Study:
    """The experiment with one method's rule replaced. `settings` hold for that method."""

    def __init__(self, method=None, rule=None, settings=None, ns=NS):
        self.ns, settings = ns, settings or {}
        self.null = settings.get("null", 0.5)
        tests = [(name, t) for name, thresholds in THRESHOLDS.items() for t in thresholds]

        def rejects(name, *data):
            return rule(*data, **settings) if name == method else rules.RIGHT[name](*data)

        self.regions = {
            n: np.array([rejects(name, np.arange(n + 1), n, t) for name, t in tests], dtype=float)
            for n in ns
        }
        rows = [
            (name, t, n, theta, *((own.get("null", 0.5), *own.get("prior", (1, 1)))))
            for n in ns
            for theta in er.theta_from_h(HS, self.null)
            for name, t in tests
            for own in [settings if name == method else {}]
        ]
        names = ("method", "threshold", "n", "theta", "null", "prior_a", "prior_b")
        self.columns = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
        self.columns |= {"rope_low": rules.ROPE[0], "rope_high": rules.ROPE[1], "reps": REPS}

    def run(self, seed, *, reuse_seed=False):
        rng, counts = np.random.default_rng(seed), []
        for n in self.ns:
            for theta in er.theta_from_h(HS, self.null):
                rng = np.random.default_rng(seed) if reuse_seed else rng
                ys = rng.binomial(n, theta, REPS)
                counts.append(self.regions[n] @ np.bincount(ys, minlength=n + 1))
        return self.columns | {"rejections": np.concatenate(counts)}


def thesis_tables(studies):
    correct = Study()
    print(f"| Correct studies | Failed, of {studies:,} | Allowed on average |\n|---|--:|--:|")
    for label, reuse_seed, independent in (
        ("Draws shared within each (n, h)", False, False),
        ("The same, with independent=True", False, True),
        ("One seed reused for every (n, h)", True, False),
    ):
        tables = (correct.run(seed, reuse_seed=reuse_seed) for seed in range(studies))
        failed = sum(not er.check_rates(table, independent=independent).ok for table in tables)
        print(f"| {label} | {failed} | {studies * 0.001:g} |", flush=True)

    runs = max(studies // 20, 1)
    print(f"\n| Mistake | Cells changed | Caught, of {runs} | Named first |\n|---|--:|--:|--:|")
    for name, method, rule, settings in rules.WRONG:
        faulty, sound = (Study(method, r, settings) for r in (rule, rules.RIGHT[method]))
        changed = sum((faulty.regions[n] != sound.regions[n]).any(axis=1).sum() for n in NS)
        checks = [er.check_rates(faulty.run(seed)) for seed in range(runs)]
        caught = sum(method in check.diagnosis for check in checks)
        named = sum("".join(c.diagnosis.get(method, [])).startswith(name) for c in checks)
        where = "".join(f" ({key} {value})" for key, value in settings.items())
        print(f"| {name}{where} | {changed * len(HS)} | {caught} | {named} |", flush=True)


def other_tables(studies, selected):
    runs = max(studies // 20, 1)
    print(
        f"\n| Table | Correct failed, of {studies:,} | Mistake | Caught, of {runs} | Named first |"
    )
    print("|---|--:|---|--:|--:|")
    for kind, (simulate, mistakes) in simulations.KINDS.items():
        if selected and not any(word in kind for word in selected):
            continue
        tables = (simulate(np.random.default_rng(seed)) for seed in range(studies))
        lead = f"{kind} | {sum(not simulations.check(table).ok for table in tables)}"
        for name, options in mistakes.items():
            tables = (simulate(np.random.default_rng(seed), **options) for seed in range(runs))
            checks = list(map(simulations.check, tables))
            named = sum("".join(check.suspects).startswith(name) for check in checks)
            caught = sum(not check.ok for check in checks)
            print(f"| {lead} | {name} | {caught} | {'' if name[0] == '(' else named} |", flush=True)
            lead = " | "


if __name__ == "__main__":
    studies, selected = int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2:]
    if not selected:
        thesis_tables(studies)
    other_tables(studies, selected)
