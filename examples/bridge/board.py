"""The board, and the map file that describes it."""

from dataclasses import dataclass
from functools import cached_property

DIRECTIONS = {"U": (0, -1), "D": (0, 1), "L": (-1, 0), "R": (1, 0)}
OPPOSITE = {"U": "D", "D": "U", "L": "R", "R": "L"}
START, END, BRIDGE_LEFT, BRIDGE_RIGHT = "start", "E", "B", "b"
MIDDLE_KINDS = ("C", "P", "H", "S", BRIDGE_LEFT, BRIDGE_RIGHT)
MOST_CELLS = 2_000
MOST_CHARACTERS = 1_000_000


class MapError(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


@dataclass(frozen=True)
class Cell:
    kind: str
    x: int
    y: int
    back: str  # "" at the start
    forward: str  # "" at the end


@dataclass(frozen=True)
class Board:
    cells: tuple[Cell, ...]  # in path order; a player's position is an index into these

    @cached_property
    def positions(self) -> dict[tuple[int, int], int]:
        return {(cell.x, cell.y): position for position, cell in enumerate(self.cells)}

    @cached_property
    def bridges(self) -> dict[int, int]:
        """From each left end to its right end. They pair by place, because bridges nest."""
        return {
            position: self.positions[cell.x + 2, cell.y]
            for position, cell in enumerate(self.cells)
            if cell.kind == BRIDGE_LEFT
        }

    def exits(self, position: int) -> dict[str, int]:
        cell = self.cells[position]
        exits = {cell.forward: position + 1, cell.back: position - 1}
        if position in self.bridges:
            exits["R"] = self.bridges[position]
        return {letter: target for letter, target in exits.items() if letter}


def parse_map(text: str) -> Board:
    lines = [(n, line.split()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not lines:
        raise MapError(1, "the map is empty")
    if len(lines) > MOST_CELLS:
        raise MapError(lines[MOST_CELLS][0], f"a map has at most {MOST_CELLS:,} cells")
    cells: list[Cell] = []
    line_at: dict[tuple[int, int], int] = {}
    x = y = 0
    for line, words in lines:
        if cells and cells[-1].kind == END:
            raise MapError(line, "the map goes on after its end, E")
        kind, back, forward = _read_cell(line, words, is_first=not cells)
        cells.append(Cell(kind, x, y, back, forward))
        line_at[x, y] = line
        if forward:
            x, y = x + DIRECTIONS[forward][0], y + DIRECTIONS[forward][1]
            if (x, y) in line_at:
                raise MapError(
                    line, f"going {forward}, the path turns back onto line {line_at[x, y]}"
                )
        if back and back != OPPOSITE[came := cells[-2].forward]:
            raise MapError(
                line, f"the path came by {came}, so back is {OPPOSITE[came]}, not {back}"
            )
    if cells[-1].kind != END:
        raise MapError(lines[-1][0], "the map has no end; its last line must be E")
    _check_bridges(cells, line_at)
    return Board(tuple(cells))


def _read_cell(line: int, words: list[str], is_first: bool) -> tuple[str, str, str]:
    kind = words[0] if words[0] == BRIDGE_RIGHT else words[0].upper()
    letters = [word.upper() for word in words[1:]]
    if is_first:
        expected, count, known = "S <forward>", 1, kind == "S"
    elif kind == END:
        expected, count, known = "E alone", 0, True
    else:
        expected, count, known = "<type> <back> <forward>", 2, kind in MIDDLE_KINDS
    found = f"expected {expected}, but found {' '.join(words)!r:.40}"
    if not known:
        advice = (
            "the start comes first" if is_first else f"a type is {', '.join(MIDDLE_KINDS)} or E"
        )
        raise MapError(line, f"{found}; {advice}")
    if len(letters) != count:
        advice = "a direction is missing" if len(letters) < count else "that is too much"
        raise MapError(line, f"{found}; {advice}")
    if not set(letters) <= set(DIRECTIONS):
        raise MapError(line, f"{found}; a direction is U, D, L or R")
    back, forward = ["", "", *letters][-2:]
    return START if is_first else kind, back, forward


def _check_bridges(cells: list[Cell], line_at: dict[tuple[int, int], int]) -> None:
    kinds = {(cell.x, cell.y): cell.kind for cell in cells}
    for (x, y), kind in kinds.items():
        line = line_at[x, y]
        if kind == BRIDGE_LEFT and kinds.get((x + 2, y)) != BRIDGE_RIGHT:
            raise MapError(line, "unpaired bridge: this B has no b two cells to its right")
        if kind == BRIDGE_RIGHT and kinds.get((x - 2, y)) != BRIDGE_LEFT:
            raise MapError(line, "unpaired bridge: this b has no B two cells to its left")
        if kind == BRIDGE_LEFT and (x + 1, y) in kinds:
            raise MapError(line, f"this bridge would cross the cell on line {line_at[x + 1, y]}")
