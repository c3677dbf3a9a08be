"""Tests on one binomial count. Start at `enumeration`, which defines what all else computes."""
