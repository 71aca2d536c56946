"""The search bot's speed, beside OpenSpiel's."""

import copy
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy
import pyspiel
from open_spiel.python.algorithms import mcts
from open_spiel.python.games import tic_tac_toe  # noqa: F401 (importing registers it)

from fsm_games import Machine, Row, State, Table, always
from fsm_games.analysis import Move
from fsm_games.players import Game, search_bot
from fsm_games_examples.eights import bots as eights
from fsm_games_examples.eights.rules import EIGHTS, Eights, Suit

from .saves import compared
from .timing import Contender, Figure, race, ratio

SIMULATIONS = 1000
LINES = (0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)
MARKS = [Move("mark", cell) for cell in range(9)]


class Grid(NamedTuple):
    cells: str = "........."
    turn: int = 0

    def mark(self, cell: int) -> "Grid":
        return Grid(self.cells[:cell] + "XO"[self.turn] + self.cells[cell + 1 :], 1 - self.turn)

    def has_a_line(self) -> bool:
        cells = self.cells
        for a, b, c in LINES:  # noqa: SIM110 (a generator would double the cost)
            if cells[a] == cells[b] == cells[c] != ".":
                return True
        return False

    def is_full(self) -> bool:
        return "." not in self.cells


class OrdinaryGrid:
    has_a_line, is_full = Grid.has_a_line, Grid.is_full

    def __init__(self) -> None:
        self.cells, self.turn = ["."] * 9, 0

    def mark(self, cell: int) -> None:
        self.cells[cell] = "XO"[self.turn]
        self.turn = 1 - self.turn


NOUGHTS = Table(
    ["playing", State("won", final=True), State("drawn", final=True)],
    [
        Row("mark", "playing", None, update="mark"),
        Row(always(), "playing", "won", conditions="has_a_line"),
        Row(always(), "playing", "drawn", conditions="is_full"),
    ],
)


def ours(kind: type) -> Contender:
    game = Game(
        machine := Machine(NOUGHTS, kind),
        start := machine.initial(kind()),
        lambda now: [move for move, cell in zip(MARKS, now.data.cells, strict=True) if cell == "."],
        turn=lambda now: now.data.turn,
        scores=lambda end: (0, 0) if end.is_in("drawn") else (1, -1) if end.data.turn else (-1, 1),
    )
    bot, rng = search_bot(game, simulations=SIMULATIONS), Random(1)
    return Contender(lambda times: [bot(start, MARKS, rng) for _ in range(times)], lambda: None)


def theirs(name: str) -> Contender:
    game = pyspiel.load_game(name)
    if name.startswith("python"):
        luck = numpy.random.RandomState(1)
        rollouts = mcts.RandomRolloutEvaluator(1, luck)
        bot = mcts.MCTSBot(game, 2, SIMULATIONS, rollouts, solve=False, random_state=luck)
    else:
        bot = pyspiel.MCTSBot(
            game, pyspiel.RandomRolloutEvaluator(1, 1), 2, SIMULATIONS, 1000, False, 1, False
        )
    return Contender(
        lambda times: [bot.step(game.new_initial_state()) for _ in range(times)], lambda: None
    )


def card_game(rounds: int) -> Figure:
    """Crazy Eights with all hands open, so that nothing but copying and playing is timed."""
    start, rng = EIGHTS.initial(Eights(2), seed=1), Random(1)
    game = Game(EIGHTS, start, eights.moves, turn=lambda now: now.data.turn, scores=eights.scores)
    bot, legal, dealt = search_bot(game, simulations=30), game.legal(start), start.data

    def by_hand() -> None:
        for cards in (copy.deepcopy(dealt) for _ in range(30)):
            while all(player.hand for player in cards.players):
                if playable := [card for card in cards.hand if cards.may_play(card)]:
                    cards.play(card := rng.choice(playable))
                    if cards.is_wild(card):
                        cards.name_suit(rng.choice(list(Suit)))
                elif cards.may_draw():
                    cards.draw(rng=rng)
                    continue
                cards.next_turn()

    work = "A simulation of Crazy Eights: cost, against `deepcopy` and random play by hand"
    return ratio(work, compared(rounds, lambda: bot(start, legal, rng), by_hand))


def figures(rounds: int) -> Iterator[Figure]:
    yield card_game(rounds // 2 + 1)
    rivals = {"Python": theirs("python_tic_tac_toe"), "C++": theirs("tic_tac_toe")}
    kinds = {"an ordinary class": ours(OrdinaryGrid), "frozen data": ours(Grid)}
    times = race(kinds | rivals, rounds // 4 + 1, check=1)
    for kind in kinds:
        what = f"`search_bot` on noughts and crosses, as {kind}"
        yield ratio(what, SIMULATIONS / times[kind], " simulations a second")
        for name in rivals:
            work = f"{what}: speed, against OpenSpiel's {name} `MCTSBot`"
            yield ratio(work, times[name] / times[kind])
