"""What the page shows of a run: from a recording, or live from a running game."""
