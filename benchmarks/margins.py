"""Two arms against a margin, beside R's Exact."""

import exactroc as er
from benchmarks.harness import Job, R
from exactroc.twoarm import CIRope, PValue

THETA = (0.8, 0.8)


def non_inferiority(method):
    return PValue(0.025, null=-0.1, method=method, alternative="greater")


def chans_power(n, target):
    call = (
        f"power.exact.test({THETA[0]}, {THETA[1]}, {n}, {n}, alternative = 'greater',"
        " alpha = 0.025, delta = -0.1, method = 'z-pooled')$power"
    )
    return Job(
        f"Chan's power, {n} an arm, margin −0.1",
        lambda: er.rates(non_inferiority("barnard"), n, THETA).reject,
        R("Exact", call, same=True),
        target,
    )


JOBS = [
    chans_power(150, 3),
    chans_power(600, 3),
    Job(
        "Score test of a 2% lift, 1,000,000 an arm",
        lambda: (
            er.rates(PValue(null=1.02, scale="ratio", method="chi2"), 10**6, (0.021, 0.02)).reject
        ),
    ),
    Job("Size along a margin, 2,000 an arm", lambda: er.size(non_inferiority("chi2"), 2000)),
    Job(
        "Size along a margin, 20 looks to 2,000 an arm",
        lambda: er.size(non_inferiority("chi2"), er.Looks(range(100, 2001, 100))),
    ),
    Job(
        "False acceptances outside a ROPE, 2,000 an arm",
        lambda: er.size(CIRope((-0.05, 0.05), level=0.9), 2000, decision="accept"),
    ),
]
