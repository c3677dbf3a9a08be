"""Tests on one binomial count: a file for each method's formula, above their `engine`."""
