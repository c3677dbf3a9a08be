"""The tables at which a study ends."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

import numpy as np

from exactroc.core import limits
from exactroc.core.law import Quantity
from exactroc.core.marginal import Marginal
from exactroc.core.progress import tracked
from exactroc.engine import zones
from exactroc.engine.law import Ending, Endings, TooManyOutcomesError
from exactroc.numerics.arrays import Floats, Ints, log
from exactroc.numerics.hypergeometric import log_pmf
from exactroc.twoarm.engine.lattice import Arms, integers
from exactroc.twoarm.engine.layout import EdgeLayout, diagonals_of
from exactroc.twoarm.engine.regions import check_batches
from exactroc.twoarm.engine.sequential import SequentialStudy
from exactroc.twoarm.engine.study import Study
from exactroc.twoarm.engine.truth import Batch, Independent, as_prior

# The tables that are less likely than this hold under 1e-12 together.
_LOG_NEGLIGIBLE = math.log(1e-20)
_TABLES_AT_ONCE = 1 << 18


def _earlier_count(before: int, after: int) -> Floats:
    """P(y of the successes came in the first `before` trials), with a row for each later count."""
    total, y = np.indices((after + 1, before + 1))
    possible = (y <= total) & (total - y <= after - before)
    chances = np.zeros(total.shape)
    chances[possible] = np.exp(log_pmf(y[possible], (total - y)[possible], before, after - before))
    return chances


class TableEndings(Endings):
    omitted = 5e-12

    def __init__(self, study: Study, truth: Independent) -> None:
        self._study, self._batch = study, Batch(np.zeros(1, dtype=np.int64), truth.counts)
        self._marginals = [Marginal.of(as_prior(arm)) for arm in truth.items()[0]]

    def _log_chances(self, arms: Arms, rows: range, columns: range) -> Floats:
        first, second = (
            marginal.log_probability(integers(counts), n)
            for marginal, counts, n in zip(self._marginals, (rows, columns), arms, strict=True)
        )
        return np.asarray(first[:, None] + second)

    def _check_count(self, count: int, quantity: Quantity) -> None:
        most = int(limits.MAX_TABLES_IN_DISTRIBUTION / max(quantity.relative_cost, 1))
        if quantity.one_at_a_time:
            most = limits.MAX_TABLES_ONE_BY_ONE
        if count > most:
            advice = "; for more, pass vectorized=True" * bool(quantity.one_at_a_time)
            raise TooManyOutcomesError(
                f"n must be small enough for at most {most:,} tables,"
                f" but this needs {count:,}{advice}"
            )

    def _in_batches(self, y1: Ints, y2: Ints, n: int, logs: Floats, zone: Ints) -> Iterator[Ending]:
        # A table and its mirror image lie on one diagonal, and in one batch they share their work.
        order = np.argsort(y1 + y2, kind="stable")
        for start in tracked(range(0, order.size, _TABLES_AT_ONCE), "Evaluating the tables"):
            some = order[start : start + _TABLES_AT_ONCE]
            yield Ending((y1[some], y2[some]), n, logs[some], zones.DECISIONS[zone[some]])

    def _at_fixed_n(self, quantity: Quantity) -> Iterator[Ending]:
        (layout,), ((rows, columns),) = self._study.layouts, self._study.windows(self._batch)
        self._check_count(len(rows) * len(columns), quantity)
        if isinstance(layout, EdgeLayout):
            layout.edges(diagonals_of(rows, columns))
        logs = self._log_chances(layout.arms, rows, columns)
        likely = logs > _LOG_NEGLIGIBLE
        row, column = np.nonzero(likely)
        zone = layout.zones(rows, columns, likely)[likely]
        yield from self._in_batches(
            row + rows.start, column + columns.start, layout.arms.n1, logs[likely], zone
        )

    def _under_looks(self, study: SequentialStudy, quantity: Quantity) -> Iterator[Ending]:
        found, count = [], 0
        for look, parts in groupby(study.stopped_under(self._batch), attrgetter("look")):
            arms, columns = study.layouts[look].arms, []
            for _, rows, counts, zone, share in parts:
                logs = self._log_chances(arms, rows, counts) + log(share)
                row, column = np.nonzero(logs > _LOG_NEGLIGIBLE)
                columns.append(
                    (row + rows.start, column + counts.start, logs[row, column], 0 * row + zone)
                )
                self._check_count(count := count + row.size, quantity)
            y1, y2, logs, zone_of_each = map(np.concatenate, zip(*columns, strict=True))
            found.append((y1, y2, arms.n1, logs, zone_of_each))
        for each in tracked(found, "Evaluating the looks"):
            yield from self._in_batches(*each)

    def probable(self, quantity: Quantity) -> Iterator[Ending]:
        check_batches([(self._study, self._batch)])
        if isinstance(self._study, SequentialStudy):
            return self._under_looks(self._study, quantity)
        return self._at_fixed_n(quantity)

    def every(self, quantity: Quantity) -> Iterator[Ending]:
        """The surviving share on the whole lattice, with no window and no tail cut off."""
        study = self._study
        self._check_count(sum(layout.arms.tables for layout in study.layouts), quantity)
        if len(study.layouts) > 1 and max(study.arms) > limits.MAX_ARM_ON_WHOLE_LATTICE:
            most = limits.MAX_ARM_ON_WHOLE_LATTICE
            raise TooManyOutcomesError(f"n must be a schedule with arms of at most {most:,}")
        share, before = np.ones((1, 1)), Arms(0, 0)
        for layout, stops in zip(study.layouts, study.stops, strict=True):
            first, second = map(_earlier_count, before, layout.arms)
            share, before = first @ share @ second.T, layout.arms
            zone = layout.zones(*_whole(before), share > 0)
            ends = stops[zone] & (share > 0)
            logs = self._log_chances(before, *_whole(before))[ends] + log(share[ends])
            y1, y2 = np.nonzero(ends)
            yield from self._in_batches(y1, y2, before.n1, logs, zone[ends])
            share[ends] = 0


def _whole(arms: Iterable[int]) -> tuple[range, range]:
    first, second = (range(n + 1) for n in arms)
    return first, second
