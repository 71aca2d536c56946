"""Game time. Each kind of timer has a file."""
