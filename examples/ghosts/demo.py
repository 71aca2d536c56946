"""A player that heads for the nearest dot, shuns the ghosts, and starts again when it is caught."""

from fsm_games import Actor

from . import maze
from .game import Game

WARY_WITHIN = 5  # tiles


def take_a_turn(flow: Actor[Game]) -> None:
    flow.send("again")
    game, player = flow.data, flow.data.player
    ghosts = [actor.data.tile for actor in game.world if actor.data is not player]
    junction = maze.beside(player.tile, player.heading)  # where it next gets to choose

    def cost(way: maze.Tile) -> tuple[int, int]:
        steps = maze.steps_to(maze.beside(junction, way))
        danger = max(0, *(WARY_WITHIN - steps.get(ghost, WARY_WITHIN) for ghost in ghosts))
        return danger, min((steps[dot] for dot in player.dots - {junction}), default=0)

    if not flow.is_in("paused"):
        flow.send("steer", min(maze.ways_from(junction), key=cost))
