"""The size limits: counts of outcomes, tables or looks, so that no result depends on a clock."""

from typing import NamedTuple

# In every model
MAX_N = 10**9
MAX_ENUMERATED_N = 10**7
MAX_CELLS = 2 * 10**7  # of one result
MAX_REMEMBERED = 4 * 10**6  # values of statistics, while one call tries many thresholds
MAX_SIMULATED_DECISIONS = 10**9
MAX_LOOKS = 10**6

# One count
MAX_ENUMERATED_OUTCOMES = 2 * 10**7  # over all the sizes of one call
MAX_VECTORIZED_OUTCOMES = 10**9  # the same, for a rule that takes arrays
MAX_LATTICE_POINTS = 4e10  # on which a sequential study goes on
MAX_NEAR_TIES = 5000  # in an ROC curve, where no symmetry orders them
MAX_PREDICTED_N = 20_000  # the final n of `Predictive`
MAX_EXACT_LOOK = 2000  # the last n of a schedule, with exact=True
MAX_EXACT_N_UNDER_DENSITY = 1000
MAX_EXACT_BITS = 10**10  # n² times the bits in theta's denominator, with exact=True

# Searches for a design on one count
MAX_TWO_STAGE_N = 3000
MAX_OPTIMAL_LOOKS = 2000
MAX_OPTIMAL_N = 20_000
MAX_OPTIMAL_STEPS = 5 * 10**7  # from a count at one look to a count at the next

# t-tests
MAX_T_LOOKS = 10_000
MAX_T_SIZES = 600_000  # different n in one call, for the default Bayes factor
MAX_T_AVERAGES = 10**6  # different n under a design prior
MAX_T_DENSITIES = 6 * 10**8  # values of the density of t under a schedule, at fixed effects
MAX_T_INTERVALS = 50_000  # of a user's rule, at one n
MAX_T_CELLS = 200_000  # the stretches of t that a distribution is cut into
MAX_NORMAL_DRAWS = 2 * 10**9

# Two arms
MAX_TABLES_ONE_BY_ONE = 2 * 10**6  # that a user's function is asked about, over all looks
MAX_TABLES_VECTORIZED = 5 * 10**8
MAX_RANKED = 2 * 10**7  # beyond these, a search treats the thresholds of a function as continuous
MAX_RANKED_ONE_BY_ONE = 200_000
MAX_TABLE_LOOKS = 2000
MAX_TILES = 12_000  # at one look, where they take a gigabyte
MAX_TILE_PRODUCTS = 10**6  # over all looks
MAX_EXACT_ARM = 300
MAX_TABLES_IN_DISTRIBUTION = 3 * 10**7  # at the cost of Fisher's p-value
MAX_ARM_ON_WHOLE_LATTICE = 3000  # under a schedule, for the mean of an unbounded quantity
MAX_PREDICTED_ARM = 3000  # the final arms of `Predictive`
MAX_DIAGONALS_TO_RETUNE = 3 * 10**6  # over all looks, at the cost of Fisher's test
MAX_TOTAL_FOR_SIZE = 500_000  # n1 + n2, along a margin
MAX_ARM_FOR_SIZE_OVER_BAND = 100_000  # √(n1·n2), where the rate may peak anywhere in a ROPE
MAX_TILES_FOR_SIZE = 200_000  # at a fixed n
MAX_TIES_SETTLED = 200_000  # in an ROC curve, at the cost of comparing two z statistics

# The checkers
MAX_TABLE_ROWS = 5_000_000
MAX_FILE_BYTES = 10**9
MAX_TESTS_IN_TABLE = 200_000
MAX_SIMULATED_CELLS = 10**6
MAX_SIZES_OF_RULE_ON_T = 10_000
MAX_CRITICAL_VALUES = 200  # of a user's rule on t, at one n


class TableLimits(NamedTuple):
    """The limits of one method on two arms."""

    arm: int = 10**7  # the largest arm
    every: int = 1200  # `sample_size` tries every n up to this mean size of an arm
    diagonals: int = 500_001  # the most that one search may follow
    tables: int = 4 * 10**6  # the most whose statistic is wanted in one call
    summed_n: int = 10**10  # over the different sizes, or the looks, of one call
    relative_cost: float = 1  # of finding the regions, against Fisher's test


CONDITIONAL_TEST = TableLimits()
Z_TEST = TableLimits(every=3000, relative_cost=0.1)
UNCONDITIONAL_TEST = TableLimits(10_000, 400, tables=501**2, summed_n=5 * 10**6, relative_cost=6)
SCORE_TEST = TableLimits(every=2000, relative_cost=0.3)
CHAN_TEST = TableLimits(5000, 250, tables=501**2, summed_n=5 * 10**5, relative_cost=20)
TWO_SIDED_BAYES_FACTOR = TableLimits(every=1000, relative_cost=0.5)
ONE_SIDED_BAYES_FACTOR = TableLimits(every=1000)
CONFIDENCE_INTERVAL = TableLimits(every=2000, relative_cost=0.2)
WALD_INTERVAL = TableLimits(every=400, relative_cost=4)
POSTERIOR_OF_DIFFERENCE = TableLimits(10**6, 300, 50_001, 1001**2, 10**8, relative_cost=8)
HIGHEST_DENSITY_INTERVAL = TableLimits(10**6, 80, 12_001, 401**2, 10**7, relative_cost=40)
ENUMERATED_IN_ARRAYS = TableLimits(every=400, tables=2 * 10**7, relative_cost=4)
ENUMERATED_ONE_BY_ONE = TableLimits(every=100, tables=MAX_TABLES_ONE_BY_ONE, relative_cost=40)
