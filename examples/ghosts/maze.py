"""The maze: walls, dots, power pellets (o), the ghosts' home (H) and the player's start (P)."""

from functools import cache

Tile = tuple[int, int]

PLAN = """\
#####################
#o......#...#......o#
#.###.#.#.#.#.#.###.#
#.....#...#...#.....#
###.#.###.#.###.#.###
#...#...........#...#
#.###.###.#.###.###.#
#.....#...H...#.....#
#.###.#.#####.#.###.#
#...#...........#...#
###.#.###.#.###.#.###
#.....#...P...#.....#
#.###.#.#.#.#.#.###.#
#o......#...#......o#
#####################""".splitlines()

WIDTH, HEIGHT = len(PLAN[0]), len(PLAN)
UP, LEFT, DOWN, RIGHT, STILL = (0, -1), (-1, 0), (0, 1), (1, 0), (0, 0)


def tiles(marks: str) -> list[Tile]:
    return [(x, y) for y, line in enumerate(PLAN) for x, mark in enumerate(line) if mark in marks]


WALLS, DOTS, PELLETS = (frozenset(tiles(marks)) for marks in ("#", ".o", "o"))
[HOME], [START] = tiles("H"), tiles("P")
CORNERS = tiles("o")


def beside(tile: Tile, way: Tile) -> Tile:
    return tile[0] + way[0], tile[1] + way[1]


def ways_from(tile: Tile) -> list[Tile]:
    return [way for way in (UP, LEFT, DOWN, RIGHT) if beside(tile, way) not in WALLS]


@cache
def steps_to(goal: Tile) -> dict[Tile, int]:
    """How far each tile is from `goal`, along the corridors."""
    steps, reached = {goal: 0}, [goal]
    for tile in reached:  # the list grows as it is walked
        for neighbour in (beside(tile, way) for way in ways_from(tile)):
            if neighbour not in steps:
                steps[neighbour] = steps[tile] + 1
                reached.append(neighbour)
    return steps
