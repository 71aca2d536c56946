"""Who fires the rows of a plan: stock `transitions`, or the compiled runner."""
