"""How big a table may be. `docs/limits.md` lists these."""

MAX_STATES = 100_000
MAX_ROWS = 200_000
MAX_DEPTH = 64
# A row on a parent is compiled once for each leaf below it, so this bounds the engine's size.
MAX_ROW_LEAF_PAIRS = 1_000_000
