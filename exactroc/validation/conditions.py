"""The test, the sizes and the truth in each row of a table, and the exact rates that follow."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactroc.analysis.plans import rates_by_row
from exactroc.core.decision import Decision
from exactroc.core.looks import Looks
from exactroc.core.progress import tracked
from exactroc.core.protocols import Test
from exactroc.core.table import column
from exactroc.numerics.arrays import Floats, Ints
from exactroc.validation.data_models import ONE_COUNT, model_of_test
from exactroc.validation.procedure import Procedure

_BATCH = 50_000


def count_rows(rows: int) -> str:
    return f"{rows:,} row" + "s" * (rows != 1)


def distinct_rows(*columns: NDArray[Any]) -> tuple[Ints, Ints]:
    """The first row with each combination of values, and each row's index among those."""
    which, count = np.zeros(len(columns[0]), dtype=np.int64), 1
    for values in columns:
        if (values == values[:1]).all() or (values != values).all():
            continue
        distinct, codes = np.unique(values, return_inverse=True)
        if count * distinct.size > 2**62:
            combinations, which = np.unique(which, return_inverse=True)
            count = combinations.size
        which, count = which * distinct.size + codes, count * distinct.size
    _, firsts, which = np.unique(which, return_index=True, return_inverse=True)
    return firsts, which


def split_by(codes: Ints) -> list[Ints]:
    """The positions that hold each code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if codes.size else []


def size_at_look(schedules: Sequence[Looks], schedule: Ints, look: int, otherwise: int = 0) -> Ints:
    """Each row's n at this look; `otherwise` where its schedule is −1, for none."""
    return np.array([looks.ns[look] for looks in schedules] + [otherwise])[schedule]


@dataclass(frozen=True)
class Conditions:
    """`which` gives each row's index in `tests`, and `schedule` in `schedules`, or −1 for none.

    `theta` has a column for each arm. `methods` holds the rows of each method, and `numbers` says
    where each row stands in the user's table, if there is one.
    """

    tests: Sequence[Test]
    which: Ints
    methods: dict[str, Ints]
    n: NDArray[Any]
    theta: NDArray[Any]
    schedule: Ints
    schedules: Sequence[Looks] = ()
    numbers: Ints | None = None

    @classmethod
    def of_one_test(cls, test: Test, n: NDArray[Any], theta: Any = None) -> "Conditions":
        rows = np.arange(len(n))
        theta = np.full(len(n), np.nan) if theta is None else theta
        return cls([test], 0 * rows, {repr(test): rows}, n, theta[:, None], np.full(len(n), -1))

    @classmethod
    def joined(cls, parts: Sequence["Conditions"]) -> "Conditions":
        """One below the other, as when a wide table is made long."""
        tests: list[Test] = []
        schedules: list[Looks] = []
        methods: dict[str, Ints] = {}
        which, schedule = [], []
        for index, part in enumerate(parts):
            which.append(part.which + len(tests))
            schedule.append(np.where(part.schedule < 0, -1, part.schedule + len(schedules)))
            methods |= {name: rows + index * part.n.size for name, rows in part.methods.items()}
            tests += part.tests
            schedules += part.schedules
        n, theta, numbers = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("n", "theta", "numbers")
        )
        each_test, each_schedule = np.concatenate(which), np.concatenate(schedule)
        return cls(tests, each_test, methods, n, theta, each_schedule, schedules, numbers)

    def at(self, rows: Ints) -> "Conditions":
        """These rows, in this order."""
        method = np.empty(self.n.size, dtype=np.int64)
        for index, own in enumerate(self.methods.values()):
            method[own] = index
        found = {name: np.flatnonzero(method[rows] == i) for i, name in enumerate(self.methods)}
        return dataclasses.replace(
            self,
            methods={name: own for name, own in found.items() if own.size},
            **{k: getattr(self, k)[rows] for k in ("which", "n", "theta", "schedule", "numbers")},
        )

    @property
    def intended(self) -> list[Procedure]:
        return list(map(Procedure, self.tests))

    def columns(self, rows: Any, *, truth: bool = True) -> dict[str, Any]:
        """What a report shows of these rows."""
        if self.numbers is None:
            return {"n": self.n[rows]} | ({"theta": self.theta[rows, 0]} if truth else {})
        used, each = np.unique(self.which[rows], return_inverse=True)
        tests = column(repr(self.tests[i]) for i in used)
        shown = {"row": self.numbers[rows], "test": tests[each], "n": self.n[rows]}
        if self.schedules:
            shown["looks"] = column([*self.schedules, None])[self.schedule[rows]]
        names = model_of_test(self.tests[0]).truth if truth else ()
        return shown | dict(zip(names, self.theta[rows].T, strict=False))

    def truth(self, rows: Ints) -> Floats:
        """As `rates` takes it."""
        return np.asarray(self.theta[rows] if self.theta.shape[1] > 1 else self.theta[rows, 0])

    def designs(self, which: Ints, rows: Ints) -> Iterator[tuple[Ints, Looks | None]]:
        """The positions in `rows` that share a test and a schedule, with that schedule."""
        parts = split_by(which * (len(self.schedules) + 1) + self.schedule[rows])
        for part in tracked(parts, "Computing the exact rates"):
            index = self.schedule[rows[part[0]]]
            yield part, None if index < 0 else self.schedules[index]

    def _one_count_rates(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Floats:
        """At fixed n, where a table may have a test of its own in every row."""
        result, tests = np.empty(rows.size), [procedure.test for procedure in procedures]
        swapped = np.array([procedure.reversed for procedure in procedures])[which]
        for same in split_by(swapped.astype(np.int64)):
            decision = Decision.ACCEPT if swapped[same[0]] else Decision.REJECT
            order = same[np.lexsort((self.n[rows[same]], which[same]))]
            batches = np.array_split(order, -(-order.size // _BATCH))
            for part in tracked(batches, "Computing the exact rates"):
                truth = tests[0].model.truth(self.truth(rows[part]))
                result[part] = rates_by_row(tests, which[part], self.n[rows[part]], truth, decision)
        return result

    def _rates_of_one(self, procedure: Procedure, looks: Looks | None, rows: Ints) -> Floats:
        firsts, each_theta = distinct_rows(*self.theta[rows].T)
        thetas = self.truth(rows[firsts])
        if looks is not None:
            return np.asarray(procedure.rejection_rate(looks, thetas)[each_theta])
        ns, each_n = np.unique(self.n[rows], return_inverse=True)
        if ns.size * firsts.size <= 2 * rows.size:  # a grid, in which each n is worked out once
            return np.asarray(procedure.rejection_rate(ns[:, None], thetas)[each_n, each_theta])
        return procedure.rejection_rate(self.n[rows], self.truth(rows))

    def rejection_rates(self, procedures: Sequence[Procedure], which: Ints, rows: Ints) -> Floats:
        """P(reject) in these rows, where the i-th of them has procedures[which[i]]."""
        result = np.empty(rows.size)
        simple = (self.schedule[rows] < 0) & (model_of_test(self.tests[0]) == ONE_COUNT)
        result[simple] = self._one_count_rates(procedures, which[simple], rows[simple])
        rest = np.flatnonzero(~simple)
        for part, looks in self.designs(which[rest], rows[rest]):
            procedure = procedures[which[rest[part[0]]]]
            result[rest[part]] = self._rates_of_one(procedure, looks, rows[rest[part]])
        return result
