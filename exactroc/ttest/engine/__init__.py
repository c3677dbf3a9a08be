"""The mathematics of t: regions as intervals, noncentral tails, and the step between looks."""
