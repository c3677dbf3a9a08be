"""Timings beside peers, and the checker's own error rates."""
