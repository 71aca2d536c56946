"""Who fires the rows of a plan: `transitions`, or the compiled runner."""
