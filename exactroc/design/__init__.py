"""What builds a design: error spending, Simon's search and optimal boundaries."""
