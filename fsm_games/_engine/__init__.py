"""Runs tables, on a specialised flat `transitions.Machine`."""
