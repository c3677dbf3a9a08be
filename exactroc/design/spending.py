"""`alpha_spending`: a sequential design from a p-value, by error spending."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from exactroc.analysis.plans import checked_test, single_truth
from exactroc.binomial.pvalue import PValue
from exactroc.binomial.spending import CountSpending
from exactroc.core import checks
from exactroc.core.decision import Decision
from exactroc.core.isolation import isolated
from exactroc.core.looks import Looks
from exactroc.core.probabilities import SingleTruth
from exactroc.core.progress import tracked
from exactroc.core.remembered import remembering
from exactroc.core.statistic import BOTH, SIDES, UPPER
from exactroc.design.shapes import budgets, checked_shape
from exactroc.families.design import SequentialDesign
from exactroc.families.pvalue import PValueTest
from exactroc.families.spending import Spending
from exactroc.numerics.decimals import as_decimal_fraction


@isolated
def alpha_spending(
    test: PValueTest,
    looks: Any,
    *,
    shape: Any = "obrien-fleming",
    futility: Any = None,
    theta: Any = None,
    power: float = 0.8,
    binding: bool = False,
) -> SequentialDesign:
    """The widest boundaries whose exact error rates stay within spending functions.

    By each look, the chance of having rejected under H0 is at most the part of alpha that `shape`
    allows at the information fraction n / (the last n). On two arms that holds at every pair of
    proportions in H0. What discreteness leaves unspent at one look carries over. A two-sided test
    applies the shape to each tail's share of alpha. The last look accepts whatever it does not
    reject.

    Parameters
    ----------
    test : PValue
        On one count, t, z or two arms. Gives alpha, the null, the alternative and the method.
    looks : Looks, or increasing sample sizes
    shape : str, tuple or callable
        "obrien-fleming" saves most of alpha for the end, and "pocock" spends it about evenly.
        ("hwang-shih-decani", gamma) and ("power", rho) are families. A function takes the
        information fraction, and gives the share of the error spent by then, up to 1.
    futility : a shape, optional
        For a one-sided test: also stop to accept, spending 1 − power at `theta` in this shape. A
        futility bound is capped at the efficacy bound.
    theta : float, or a pair on two arms, optional
        The effect that the study is planned for. The design prints the power that it attains there.
    power : float
        Sets the futility bounds. To find the n that attains it, use `sample_size(spending=...)`.
    binding : bool
        Whether the efficacy bounds may count on every futility stop being obeyed.

    Returns
    -------
    Boundaries on one count, and otherwise ByLook
        `print` shows it as a protocol's table. Pass its `.looks` to a verb as `n`.

    Examples
    --------
    >>> import exactroc as er
    >>> design = alpha_spending(PValue(0.025, alternative="greater"), [25, 50, 75, 100])
    >>> design.upper, round(er.size(design, design.looks), 4)
    ((24, 36, 49, 61), 0.0193)

    A two-sample t-test with three looks, which may also give up early:

    >>> test = er.ttest.PValue(0.025, alternative="greater", groups=2)
    >>> design = alpha_spending(test, [25, 50, 75], futility="pocock", theta=0.5)
    >>> [round(each.alpha, 5) for each in design.tests]
    [0.0001, 0.006, 0.02303]
    """
    looks = _checked_looks(looks, futility)
    spending = _spending_for(_checked_pvalue(test), looks)
    beta = 1 - as_decimal_fraction(checks.probability("power", power))
    checks.flag("binding", binding)
    alpha, spend_alpha = as_decimal_fraction(test.alpha), checked_shape("shape", shape)
    alpha_budgets = {}
    for side, share in spending.shares.items():
        tails = 2 if side == BOTH else 1
        each = budgets("shape", spend_alpha, looks.ns, alpha * share / tails)
        alpha_budgets[side] = [tails * budget for budget in each]
    theta, beta_budgets = _checked_theta(test, theta), []
    if futility is not None:
        spend_beta = checked_shape("futility", futility)
        _check_futility(test, spending, theta)
        beta_budgets = budgets("futility", spend_beta, looks.ns, beta)[:-1]
    bounds = _bounds(spending, alpha_budgets, beta_budgets, theta, binding)
    return spending.design(*bounds, theta)


@remembering()
def _bounds(
    spending: Spending[Any],
    alpha_budgets: Mapping[int, list[Fraction]],
    beta_budgets: list[Fraction],
    theta: Any,
    binding: bool,
) -> tuple[dict[int, list[Any]], list[Any]]:
    """Look by look: the efficacy bounds of each side under H0, and the futility bound at theta."""
    side, looks = next(iter(alpha_budgets)), range(len(spending.looks))
    under_null = spending.running(None, alpha_budgets[side])
    under_theta = spending.running(theta, beta_budgets) if beta_budgets else None
    efficacy: dict[int, list[Any]] = {tail: [] for tail in alpha_budgets}
    futility = []
    for look in tracked(looks, "Spending"):
        under_null.advance(look)
        for tail, bounds in efficacy.items():
            bounds.append(under_null.spend(tail, alpha_budgets[tail][look]))
        if under_theta and look < len(beta_budgets):
            under_theta.advance(look)
            under_theta.stop(side, efficacy[side][look])
            futility.append(under_theta.spend(-side, beta_budgets[look]))
            if binding:
                under_null.stop(-side, futility[look])
    return efficacy, futility


def _spending_for(test: Any, looks: Looks) -> Spending[Any]:
    # Importing exactroc does not load the other two models, so neither may this module.
    if isinstance(test, PValue):
        return CountSpending(test, looks)
    if test.public_module == "exactroc.ttest":
        from exactroc.ttest.spending import TSpending

        return TSpending(test, looks)
    from exactroc.twoarm.spending import TableSpending

    return TableSpending(test, looks)


def _checked_pvalue(test: Any) -> PValueTest:
    if not isinstance(test, PValueTest):
        allowed = "a PValue; for another test, calibrate finds one threshold for all looks"
        raise TypeError(checks.complaint("test", checked_test(test), allowed))
    if test.accept_above is not None:
        allowed = "None: futility= sets the bound at which each look accepts"
        raise ValueError(checks.complaint("the test's accept_above", test.accept_above, allowed))
    return test


def _checked_looks(looks: Any, futility: Any) -> Looks:
    if not isinstance(looks, Looks):
        allowed = "the sample size at each look, such as [50, 100, 150]"
        # A bare number could be a count of looks, as it is for `sample_size`.
        if not checks.is_sequence(looks):
            raise TypeError(checks.complaint("looks", looks, allowed))
        try:
            return Looks(looks)
        except ValueError as problem:
            raise ValueError(checks.complaint("looks", looks, allowed)) from problem
    if looks.stop_on is not None:
        if Decision.REJECT not in looks.stop_on:
            raise ValueError(checks.complaint("looks", looks, "a schedule that stops to reject"))
        if futility is not None and Decision.ACCEPT not in looks.stop_on:
            allowed = "a schedule that also stops to accept, to have futility bounds"
            raise ValueError(checks.complaint("looks", looks, allowed))
    return Looks(looks.ns)


def _checked_theta(test: PValueTest, theta: Any) -> Any:
    return None if theta is None else single_truth(test.model, theta).items()[0]


def _check_futility(test: PValueTest, spending: Spending[Any], theta: Any) -> None:
    if (side := SIDES[test.alternative]) == BOTH:
        allowed = "'greater' or 'less' for a design with futility bounds"
        raise ValueError(checks.complaint("the test's alternative", test.alternative, allowed))
    if theta is None or isinstance(test.model.truth(theta), SingleTruth):
        allowed = "the one effect at which futility spends 1 − power"
        raise TypeError(checks.complaint("theta", theta, allowed))
    if side * spending.distance_from_null(theta) <= 0:
        allowed = f"{'above' if side == UPPER else 'below'} the null of {test}"
        raise ValueError(checks.complaint("theta", theta, allowed))
