"""Draw each example's diagram again: python diagrams/make.py"""

from importlib.metadata import distribution
from pathlib import Path

from fsm_games import save_diagram

for table in distribution("fsm-games").entry_points.select(group="fsm_games.tables"):
    for ending in ("dot", "png"):
        save_diagram(table.load(), Path(__file__).with_name(f"{table.name}.{ending}"))
