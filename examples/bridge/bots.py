"""The race as a game with seats, its bots, and whether bridges are worth their cards."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from random import Random
from typing import NamedTuple

from fsm_games import Machine, Row, Snapshot, State, Table
from fsm_games.analysis import Estimate, Move
from fsm_games.players import Game, search_bot

from .board import Board
from .rules import Player, Race
from .table import BRIDGE_TABLE

MOST_CARDS_CARRIED = 2
SIMULATIONS = 100
DIE = tuple(Move("roll", face, Fraction(1, 6)) for face in range(1, 7))
REST, PICK_UP = Move("rest"), Move("pick_up")

# In the race's own table, one event is both the choice to roll and the die. A game needs each
# turn to be a seat's or chance's, so here the seat first picks the die up.
ROWS = [
    replace(row, source="rolling") if row.trigger == "roll" else row
    for row in BRIDGE_TABLE.transitions
]
SEATED = Machine(
    Table([*BRIDGE_TABLE.states, State("rolling")], [*ROWS, Row("pick_up", "choosing", "rolling")]),
    Race,
)


class View(NamedTuple):
    """Everything but the seed, from which a bot could tell the dice to come."""

    state: str
    race: Race


def view(now: Snapshot[Race], _seat: int) -> View:
    return View(str(now.state), replace(now.data, seed=0, rolls=0))


def imagine(seen: View, _rng: Random) -> Snapshot[Race]:
    return SEATED.at(seen.state, seen.race)


def moves(now: Snapshot[Race]) -> Sequence[Move]:
    if now.is_in("walking"):
        return [Move("walk", letters) for letters in forward_routes(now.data)]
    if now.is_in("rolling"):
        return DIE
    return (PICK_UP, REST) if now.data.player.bridge_cards else (PICK_UP,)


def turn(now: Snapshot[Race]) -> int:
    return now.data.turn


def shares_of_the_win(end: Snapshot[Race]) -> list[float]:
    winners = end.data.winners()
    return [(player in winners) / len(winners) for player in end.data.players]


def game_of(race: Race) -> Game[Race]:
    start, seats = SEATED.initial(race), len(race.players)
    return Game(
        SEATED, start, moves, seats, turn=turn, scores=shares_of_the_win, view=view, imagine=imagine
    )


def forward_routes(race: Race) -> list[str]:
    """Only ever forward, which is why bots always finish. The first takes every bridge."""
    board, last = race.board, len(race.board.cells) - 1

    def onward(position: int, steps: int) -> list[str]:
        if not steps or position == last:
            return ["R" * steps]  # steps past the end are dropped
        exits = board.exits(position)
        ways = sorted(
            (way for way in exits if exits[way] > position), key=exits.__getitem__, reverse=True
        )
        return [way + rest for way in ways for rest in onward(exits[way], steps - 1)]

    return onward(race.player.position, race.steps)


def wants_rest(race: Race) -> bool:
    return race.player.bridge_cards > MOST_CARDS_CARRIED


def route(race: Race, takes_bridges: bool = True) -> str:
    return forward_routes(race)[0 if takes_bridges else -1]


def simple_bot(
    seen: View, _moves: Sequence[Move], _rng: Random, takes_bridges: bool = True
) -> Move:
    if seen.state == "walking":
        return Move("walk", route(seen.race, takes_bridges))
    return REST if wants_rest(seen.race) else PICK_UP


def chooser(race: Race, level: str) -> Callable[[Snapshot[Race]], Move]:
    """A function that gives a bot's move for a snapshot of the real race."""
    game = game_of(race)
    bot = search_bot(game, simulations=SIMULATIONS) if level == "search" else simple_bot

    def choose(now: Snapshot[Race]) -> Move:
        rng = Random(f"bot/{now.data.seed}/{now.data.rolls}")
        seen = view(now, now.data.turn)
        return bot(seen, game.legal(imagine(seen, rng)), rng)

    return choose


def bridge_takers_share(
    board: Board, tools_in_passing: bool, seat: int, games: int, seed: int
) -> Estimate:
    """The share of games that a bot in `seat` who takes bridges wins against one who does not."""
    race = Race(
        board, (Player("first", is_bot=True), Player("second", is_bot=True)), tools_in_passing
    )
    bots = [partial(simple_bot, takes_bridges=each == seat) for each in range(2)]
    return game_of(race).match(bots, games=games, seed=seed, rotate=False).by_seat[seat]
