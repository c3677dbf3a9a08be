"""The one parameter along which an effect is measured: θ, d, or θ1 at a given θ2."""

from typing import Any

from exactroc.core.protocols import Test


def _is_one_truth(test: Test, theta: Any) -> bool:
    try:
        return not test.model.truth(theta).shape
    except ValueError:
        return False


def is_on_counts(test: Test) -> bool:
    """Whether its parameter is a proportion, or a pair of them."""
    return not _is_one_truth(test, -1.0)
