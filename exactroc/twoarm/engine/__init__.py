"""The mathematics of two arms: edges along diagonals, windows of tables, and their paths."""
