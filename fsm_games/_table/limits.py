"""How big a table may be. `docs/limits.md` lists these."""

MAX_STATES = 100_000
MAX_ROWS = 200_000
MAX_DEPTH = 64
# A row on a parent is planned once for each leaf below it, so this bounds the engine's size.
MAX_ROW_LEAF_PAIRS = 1_000_000
MAX_EXPRESSION_LENGTH = 1_000
MAX_EXPRESSION_DEPTH = 32
MAX_SAVED_CONTAINERS = 5_000_000  # lists and objects in a save
MAX_FILE_BYTES = 64 * 2**20  # of a table file, a save, or a line of a recording
