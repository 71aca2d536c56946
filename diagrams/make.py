"""Draw each example's diagram again, and the manual's: python diagrams/make.py"""

from importlib.metadata import distribution
from pathlib import Path

from fsm_games import Row, Table, load_table, save_diagram

for table in distribution("fsm-games").entry_points.select(group="fsm_games.tables"):
    for ending in ("dot", "png"):
        save_diagram(table.load(), Path(__file__).with_name(f"{table.name}.{ending}"))

docs = Path(__file__).parents[1] / "docs"
images, knight = docs / "images", load_table(docs / "knight.yaml")
kept = [row for row in knight.transitions if row.dest != "dead" and row.source != "swim"]
older = Table(knight.states, [*kept, Row("timeout(30)", "dive", "dead"), ["rest", "dive", "swim"]])
save_diagram(knight, images / "knight.png")
save_diagram(knight, images / "knight-focus.png", focus="roll")
save_diagram(knight, images / "knight-depth.png", depth=1, detail="triggers", theme="dark")
save_diagram(knight, images / "knight-since.png", since=older, focus="water", direction="right")
