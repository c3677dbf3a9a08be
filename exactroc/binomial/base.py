"""What all tests on one count share."""

from exactroc.binomial.model import COUNTS, CountModel
from exactroc.families.base import RuleTest


class CountTest(RuleTest):
    """A test on y successes in n trials."""

    @property
    def model(self) -> CountModel:
        return COUNTS
