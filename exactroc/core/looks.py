"""The schedule of a sequential design."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from exactroc.core import checks, limits
from exactroc.core.decision import Decision, Region, checked_decision
from exactroc.core.immutable import Immutable


@dataclass(frozen=True, init=False, repr=False)
class Looks(Immutable):
    """The sample sizes at which the data are tested. Pass it to a verb as `n`.

    Stops are binding, and the last look reports all three decisions.

    Parameters
    ----------
    ns : increasing whole numbers
        The total n at each look.
    stop_on : set of Decision, or of "reject" and "accept", optional
        The decisions that end the study early. By default a test stops to reject, and also to
        accept if it has an accept bound, as a Bayes factor does and a plain p-value does not.

    Examples
    --------
    >>> Looks(range(10, 101, 10), stop_on={Decision.REJECT})
    Looks(range(10, 101, 10), stop_on={Decision.REJECT})
    """

    ns: tuple[int, ...]
    stop_on: frozenset[Decision] | None

    def __init__(
        self, ns: Any, *, stop_on: Iterable[Decision | str] | Decision | str | None = None
    ) -> None:
        if isinstance(ns, Real):  # which could be a count of looks, as it is for `sample_size`
            allowed = "the sample size at each look, such as [50, 100, 150]"
            raise TypeError(checks.complaint("ns", ns, allowed))
        if checks.is_sequence(ns) and len(ns) > limits.MAX_LOOKS:
            raise ValueError(checks.complaint("ns", ns, f"at most {limits.MAX_LOOKS:,} looks"))
        sizes = np.atleast_1d(checks.integers("ns", ns.ns if isinstance(ns, Looks) else ns))
        if sizes.ndim != 1 or not sizes.size or np.any(np.diff(sizes) <= 0):
            raise ValueError(checks.complaint("ns", ns, "one or more increasing sample sizes"))
        checks.store(self, ns=tuple(sizes.tolist()), stop_on=_checked_stops(stop_on))

    def __len__(self) -> int:
        return len(self.ns)

    def __iter__(self) -> Iterator[int]:
        return iter(self.ns)

    def stops_on(self, decision: Decision) -> bool:
        """Whether this decision ends the study before the last look."""
        return decision != Decision.UNDECIDED if self.stop_on is None else decision in self.stop_on

    def stops_in(self, region: Region) -> bool:
        return self.stops_on(region.decision)

    def __repr__(self) -> str:
        ns = self.ns
        shown = str(list(ns))
        if len(ns) > 5 and ns == tuple(even := range(ns[0], ns[-1] + 1, ns[1] - ns[0])):
            shown = repr(even)
        elif len(ns) > 12:
            shown = f"[{ns[0]}, {ns[1]}, {ns[2]}, ..., {ns[-1]}]"
        if self.stop_on is None:
            return f"Looks({shown})"
        stops = ", ".join(map(repr, sorted(self.stop_on, reverse=True)))
        return f"Looks({shown}, stop_on={'{' + stops + '}' if stops else 'set()'})"


def _checked_stops(stop_on: Any) -> frozenset[Decision] | None:
    if stop_on is None:
        return None
    several = isinstance(stop_on, Iterable) and not isinstance(stop_on, str)
    allowed = (Decision.REJECT, Decision.ACCEPT)
    stops = [
        checked_decision("stop_on", each, allowed) for each in (stop_on if several else [stop_on])
    ]
    return frozenset(stops)
