"""Where a decision is an error: rejecting is one inside the null, and accepting outside it."""

from exactroc.core.decision import Decision
from exactroc.numerics.decimals import Number

Range = tuple[Number, Number]


def ranges_of_error(null: Range, decision: Decision, every_effect: Range) -> list[Range]:
    """The closed ranges of the effect over which the decision's largest rate is sought."""
    (low, high), (least, most) = null, every_effect
    if decision == Decision.REJECT:
        return [(max(low, least), min(high, most))]
    return [(first, last) for first, last in ((least, low), (high, most)) if first < last]
