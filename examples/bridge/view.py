"""Draw the map, the players and their cards."""

from rich import box
from rich.table import Table
from rich.text import Text

from ..terminal import console, showable
from .board import END, START
from .rules import TOOL_POINTS, Race

COLORS = ("red", "blue", "green", "magenta")
SIGNS = {START: "Go", END: "End", "C": showable("·", ".")}
SIGN_STYLES = {"P": "yellow", "H": "yellow", "S": "yellow", "B": "cyan", "b": "cyan"}
CELL_WIDTH = 6
LEGEND = "P driver 1, H hammer 2, S saw 3; B === b is a bridge, crossed with R"


def show_race(race: Race) -> None:
    console.print()
    for line in map_lines(race):
        console.print(line)
    standings = Table("", "Player", "Bridge cards", "Tools", "Place", "Score", box=box.SIMPLE_HEAD)
    for seat, player in enumerate(race.players):
        counts = [
            f"{tool}{showable('×', 'x')}{player.tools.count(tool)}"
            for tool in TOOL_POINTS
            if tool in player.tools
        ]
        cells = (
            player.name,
            player.bridge_cards,
            " ".join(counts),
            player.place or "",
            player.score,
        )
        standings.add_row(token(seat), *map(str, cells))
    console.print(standings)


def token(seat: int) -> Text:
    return Text(str(seat + 1), f"bold white on {COLORS[seat]}")


def map_lines(race: Race) -> list[Text]:
    cells = race.board.cells
    drawn = {(cell.x, cell.y): cell_text(race, position) for position, cell in enumerate(cells)}
    for position in race.board.bridges:
        drawn[cells[position].x + 1, cells[position].y] = Text("=" * CELL_WIDTH, "cyan")
    left = min(x for x, _ in drawn)
    lines: dict[int, Text] = {}
    for x, y in sorted(drawn):
        line = lines.setdefault(y, Text("  "))
        line.pad_right(2 + (x - left) * CELL_WIDTH - len(line))
        line.append_text(drawn[x, y])
    return [lines[y] for y in sorted(lines)]


def cell_text(race: Race, position: int) -> Text:
    kind = race.board.cells[position].kind
    tokens = [
        token(seat) for seat, player in enumerate(race.players) if player.position == position
    ]
    text = (
        Text.assemble(*tokens) if tokens else Text(SIGNS.get(kind, kind), SIGN_STYLES.get(kind, ""))
    )
    text.align("center", CELL_WIDTH - 2)
    return Text.assemble(("[", "dim"), text, ("]", "dim"))
