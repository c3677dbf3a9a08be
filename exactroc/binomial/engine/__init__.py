"""The mathematics of one count: edges of regions, beta tails, and the lattice of paths."""
