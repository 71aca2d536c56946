"""Example games. They install as `fsm_games_examples`, and use only the public library."""
