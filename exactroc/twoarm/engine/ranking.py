"""Tables in order of a statistic. A table and its mirror images are ranked once."""

import numpy as np

from exactroc.engine.ranking import Ranking, rank
from exactroc.numerics.arrays import Floats, Ints
from exactroc.numerics.precise import Precise
from exactroc.twoarm.engine.statistic import TableStatistic


def rank_tables(
    statistic: TableStatistic, y1: Ints, y2: Ints, weights: Floats | None = None
) -> Ranking:
    """Its `members` are keys of tables. With `weights`, only the heaviest doubts are settled."""
    keys, back = np.unique(statistic.representatives(y1, y2)[0], return_inverse=True)
    first, second = statistic.arms.table_of(keys)

    def precise(index: int) -> Precise:
        return statistic.precise(int(first[index]), int(second[index]))

    def weights_and_costs() -> tuple[Floats, Floats]:
        costs = statistic.precise_cost * ~statistic.balanced(first, second)
        return np.asarray(np.bincount(back, weights), dtype=float), np.asarray(costs, dtype=float)

    score, error, _ = statistic.scores(first, second)
    ranking = rank(score, error, precise, None if weights is None else weights_and_costs)
    return ranking._replace(ranks=ranking.ranks[back], members=keys[ranking.members])
