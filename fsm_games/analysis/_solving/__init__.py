"""Find the value of best play."""
