"""One-line assertions for your own test suite. A failure shows the check's whole report.

Examples
--------
>>> import exactroc as er
>>> assert_decisions(lambda y, n: abs(y - 10) >= 5, er.PValue(0.05), n=20)
"""

from collections.abc import Callable, Mapping
from typing import Any

from exactroc import Test, check_decisions, check_rates, check_simulation

__all__ = ["assert_decisions", "assert_rates", "assert_simulation"]


def _assert_ok(check: Any) -> None:
    __tracebackhide__ = True  # pytest then points at the caller's line
    if not check.ok:
        raise AssertionError(repr(check))


def assert_decisions(rule: Callable[[Any, int], Any], test: Test, n: Any) -> None:
    """Fail unless `rule(y, n)` decides every outcome as `test` does. See `check_decisions`."""
    __tracebackhide__ = True
    _assert_ok(check_decisions(rule, test, n))


def assert_simulation(
    run: Callable[..., Any],
    test: Test,
    n: Any,
    theta: Any,
    *,
    reps: int,
    rng: Any = None,
    false_alarm: float = 0.001,
) -> None:
    """Fail unless `run(n, theta, reps, rng)` gives the exact rates. See `check_simulation`."""
    __tracebackhide__ = True
    _assert_ok(check_simulation(run, test, n, theta, reps=reps, rng=rng, false_alarm=false_alarm))


def assert_rates(
    table: Any,
    *,
    test: Test | Mapping[str, Test] | None = None,
    columns: Mapping[str, str | None] | None = None,
    settings: Mapping[str, Any] | None = None,
    false_alarm: float = 0.001,
    independent: bool = False,
) -> None:
    """Fail unless a table of results agrees with the exact ones. See `check_rates`."""
    __tracebackhide__ = True
    _assert_ok(
        check_rates(
            table,
            test=test,
            columns=columns,
            settings=settings,
            false_alarm=false_alarm,
            independent=independent,
        )
    )
