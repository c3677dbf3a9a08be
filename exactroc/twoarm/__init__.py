"""Two proportions: A/B tests and two-arm trials.

The outcome is the pair of counts (y1, y2), and `theta` is (theta1, theta2). Arm 1 is the treatment
and has `n` trials; arm 2 is the control and has ceil(ratio·n). An effect is arm 1 minus arm 2.

Examples
--------
How often does Fisher's test tell 50% from 30%, with 50 an arm?

>>> import exactroc as er
>>> from exactroc import twoarm
>>> round(er.rates(twoarm.PValue(0.05), n=50, theta=(0.5, 0.3)).reject, 6)
0.463462
"""

from exactroc.twoarm.bayes_factor import BayesFactor
from exactroc.twoarm.ci_rope import CIRope
from exactroc.twoarm.custom import CustomTest, Statistic
from exactroc.twoarm.hdi_rope import HDIRope
from exactroc.twoarm.posterior import Posterior
from exactroc.twoarm.pvalue import PValue

__all__ = ["BayesFactor", "CIRope", "CustomTest", "HDIRope", "PValue", "Posterior", "Statistic"]
