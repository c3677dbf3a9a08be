"""The stretch of a count's range that carries its probability."""

import numpy as np

from exactroc.numerics.arrays import Ints, Values


def reach(variance: Values, log_tail: float) -> Values:
    """The distance from the mean beyond which each tail holds less than exp(log_tail).

    Bernstein's inequality for sums of independent trials. The binomial is one, and so is the
    hypergeometric (Vatutin and Mikhailov, 1982).
    """
    return -log_tail / 3 + np.sqrt(log_tail**2 / 9 - 2 * log_tail * variance)


def binomial_window(n: int, theta: Values, log_tail: float) -> tuple[Ints, Ints]:
    """The first and last count, with less than exp(log_tail) beyond each."""
    spread = reach(n * theta * (1 - theta), log_tail)
    first, last = np.maximum(n * theta - spread, 0), np.minimum(n * theta + spread + 1, n)
    return np.asarray(first, dtype=np.int64), np.asarray(last, dtype=np.int64)
