"""Find all that can happen."""
