"""A sequential design with a test of its own at each look."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from exactroc.core import checks
from exactroc.core.looks import Looks
from exactroc.core.protocols import Model, Test
from exactroc.core.rule import Rule, RuleByN
from exactroc.families.design import SequentialDesign
from exactroc.numerics.decimals import Number


@dataclass(frozen=True, eq=False)
class RuleByLook(RuleByN):
    looks: Looks
    rules: Mapping[int, Rule]
    null: Number | None

    @property
    def parts(self) -> tuple[Rule, ...]:
        return tuple(self.rules.values())

    def at(self, n: int) -> Rule:
        if n not in self.rules:
            raise ValueError(checks.complaint("n", n, f"one of the design's {self.looks}"))
        return self.rules[n].at(n)


@dataclass(frozen=True, repr=False)
class ByLook(SequentialDesign):
    """Apply tests[i] at looks[i]. Pass its `.looks` to a verb as `n`.

    Before the last look a test with no accept bound, such as a plain p-value, can only reject.
    `print`, `.table` and `.plot()` show the design as a protocol does.

    Parameters
    ----------
    looks : Looks, or increasing sample sizes
    tests : list of Test
        One for each look, all on the same kind of data.
    theta : optional
        The effect that the study is planned for, at which the table also gives the rates.

    Examples
    --------
    Haybittle and Peto's rule asks for p ≤ 0.001 at each interim look, and so costs little:

    >>> import exactroc as er
    >>> tests = [er.ttest.PValue(alpha, groups=2) for alpha in (0.001, 0.001, 0.05)]
    >>> design = ByLook([20, 40, 60], tests)
    >>> round(er.size(design, design.looks), 4)
    0.0506
    """

    looks: Any
    tests: Any
    _: KW_ONLY
    theta: Any = field(default=None, compare=False)

    def __post_init__(self) -> None:
        self._check_looks()
        if not checks.is_sequence(self.tests) or len(self.tests) != len(self.looks):
            allowed = f"a list with a test for each of the {len(self.looks)} looks"
            raise ValueError(checks.complaint("tests", self.tests, allowed))
        tests = tuple(self.tests)
        for test in tests:
            if not isinstance(test, Test) or test.own_looks:
                allowed = "a test with no looks of its own, such as PValue(0.01)"
                raise TypeError(checks.complaint("each of tests", test, allowed))
            if test.model != tests[0].model:
                allowed = f"a test on the same data as {tests[0]}"
                raise ValueError(checks.complaint("each of tests", test, allowed))
        if len({getattr(test.model, "scale", None) for test in tests}) > 1:
            allowed = "all on one scale, the difference or the ratio"
            raise ValueError(checks.complaint("tests", tests, allowed))
        checks.store(self, tests=tests)
        self._check_theta()

    def __format__(self, spec: str) -> str:
        if len(self.tests) <= 2:
            return super().__format__(spec)
        first, *_, last = self.tests
        return format(f"ByLook(looks={self.looks}, tests=({first}, ..., {last}))", spec)

    def _build_rule(self) -> Rule:
        *earlier, last = (test.decision_rule for test in self.tests)
        rules = [*(rule.interim(None) for rule in earlier), last]
        return RuleByLook(self.looks, dict(zip(self.looks, rules, strict=True)), self.default_null)

    def at_look(self, n: int) -> Test:
        test: Test = self.tests[self.looks.ns.index(n)]
        return test

    def _shared(self, name: str) -> Any:
        """An attribute of the tests, or None if they differ in it."""
        first, *others = (getattr(test, name, None) for test in self.tests)
        return first if all(other == first for other in others) else None

    @property
    def model(self) -> Model[Any]:
        model: Model[Any] = self.tests[0].model
        return model

    @property
    def null_range(self) -> tuple[Number, Number] | None:
        null: tuple[Number, Number] | None = self._shared("null_range")
        return null

    @property
    def default_null(self) -> Number | None:
        null: Number | None = self._shared("default_null")
        return null

    @property
    def alternative(self) -> str | None:
        """The tests' alternative, if they share one."""
        alternative: str | None = self._shared("alternative")
        return alternative
