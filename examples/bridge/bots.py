"""Bots, and a simulation that tells whether bridges are worth their cards."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial

from fsm_games import Snapshot
from fsm_games.analysis import Estimate, Move, simulate

from .board import Board
from .rules import BRIDGE, Player, Race

MOST_CARDS_CARRIED = 2
DIE = tuple(Move("roll", face, Fraction(1, 6)) for face in range(1, 7))


def wants_rest(race: Race) -> bool:
    return race.player.bridge_cards > MOST_CARDS_CARRIED


def route(race: Race, takes_bridges: bool = True) -> str:
    """Only ever forward, which is why bots always finish."""
    board, position, letters = race.board, race.player.position, ""
    while len(letters) < race.steps and position < len(board.cells) - 1:
        crosses = takes_bridges and board.bridges.get(position, 0) > position
        letters += "R" if crosses else board.cells[position].forward
        position = board.exits(position)[letters[-1]]
    return letters.ljust(race.steps, "R")  # steps past the end are dropped


def _moves(crosser: int, snapshot: Snapshot[Race]) -> Iterable[Move]:
    race = snapshot.data
    if snapshot.is_in("walking"):
        return [Move("walk", route(race, takes_bridges=race.turn == crosser))]
    return [Move("rest")] if wants_rest(race) else DIE


def _share_of_win(seat: int, end: Snapshot[Race]) -> float:
    winners = end.data.winners()
    return (end.data.players[seat] in winners) / len(winners)


def bridge_takers_share(
    board: Board, tools_in_passing: bool, seat: int, games: int, seed: int
) -> Estimate:
    """The share of games that a bot in `seat` who takes bridges wins against one who does not."""
    bots = (Player("first", is_bot=True), Player("second", is_bot=True))
    start = BRIDGE.initial(Race(board, bots, tools_in_passing))
    moves, reward = partial(_moves, seat), partial(_share_of_win, seat)
    return simulate(BRIDGE, start, moves, reward, games=games, seed=seed)
