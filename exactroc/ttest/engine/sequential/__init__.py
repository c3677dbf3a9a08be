"""Exact stopping probabilities of a sequential t-test.

The t statistics of successive looks form a Markov chain, and the current one is sufficient for d.
So the *survival* h(t) = P(the study has not stopped earlier | t at this look) is free of d, and

    P(stop at this look, in region R) = ∫_R h(t) · density(t | d) dt.

`steps` says where t was one look ago, `survival` carries h from look to look as a piecewise
polynomial, and `weights` turns it into a rule that serves every d and every design prior.
"""
