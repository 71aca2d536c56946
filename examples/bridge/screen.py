"""The bridge race in a terminal."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from rich.text import Text

from fsm_games import Actor, Snapshot
from fsm_games.analysis import Move

from .. import session
from ..terminal import ask, choose, console, send, showable
from . import bots
from .board import MOST_CHARACTERS, Board, MapError, parse_map
from .rules import BRIDGE, Player, Race
from .view import LEGEND, show_race

BUNDLED_MAP = Path(__file__).with_name("river.map")
SEATS = range(2, 5)
CHOICES = {"r": "roll", "roll": "roll", "s": "rest", "rest": "rest"}


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    parser = session.parser_for("bridge", "A dice race over bridges.", is_random=True, saves=True)
    parser.add_argument("--map", type=Path, metavar="FILE", default=BUNDLED_MAP, help="the board")
    parser.add_argument("--players", type=int, metavar="N", help="people (2 to 4 seats in all)")
    parser.add_argument("--bots", type=int, metavar="N", help="bots")
    parser.add_argument(
        "--bot-level", choices=["simple", "search"], default="simple", help="how bots choose"
    )
    parser.add_argument(
        "--tools", choices=["landing", "passing"], default="landing", help="when a tool counts"
    )
    parser.add_argument(
        "--simulate",
        type=int,
        metavar="GAMES",
        help="pit a bot that takes bridges against one that does not",
    )
    options = parser.parse_args(argv)
    if options.simulate is not None:
        show_simulation(options)
        return

    game = session.begin(BRIDGE, options, partial(new_race, options))
    console.rule(Text("The bridge race", "bold"))
    console.print(LEGEND, style="dim")
    show_race(game.data)
    bot = bots.chooser(game.data, options.bot_level)
    turns = {"choosing": partial(choose_move, game, bot), "walking": partial(walk, game, bot)}
    session.play(BRIDGE, game, turns, options)
    winners = game.data.winners()
    verb = "wins" if len(winners) == 1 else "share the win"
    names = " and ".join(player.name for player in winners)
    console.print(f"{names} {verb} with {winners[0].score} points.", style="bold")


def new_race(options: argparse.Namespace) -> Race:
    board = load_map(options.map)
    people, robots = count_seats(options.players, options.bots)
    players = [Player(f"Player {seat + 1}") for seat in range(people)]
    players += [Player(f"Bot {seat + 1}", is_bot=True) for seat in range(people, people + robots)]
    return Race(board, tuple(players), options.tools == "passing", options.seed)


def load_map(path: Path) -> Board:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
        if len(text) > MOST_CHARACTERS:
            raise SystemExit(f"{path}: a map has at most {MOST_CHARACTERS:,} characters")
        return parse_map(text)
    except UnicodeDecodeError:
        raise SystemExit(f"{path}: the file is not UTF-8; save it again as UTF-8") from None
    except MapError as error:
        raise SystemExit(f"{path}, {error}") from None


def count_seats(people: int | None, robots: int | None) -> tuple[int, int]:
    if people is None and robots is None:
        people = choose("How many people? [0-4]", {str(count): count for count in range(5)})
        allowed = {str(seats - people): seats - people for seats in SEATS if seats >= people}
        robots = choose(f"How many bots? [{'/'.join(allowed)}]", allowed) if people < 4 else 0
    # Left out, there is one person if there is room, and as many bots as it takes to make a race.
    if people is None:
        people = 1 if (robots or 0) < 4 else 0
    if robots is None:
        robots = max(0, 2 - people)
    if min(people, robots) < 0 or people + robots not in SEATS:
        raise SystemExit(f"A race has 2 to 4 seats in all, not {people} players and {robots} bots.")
    return people, robots


def choose_move(game: Actor[Race], bot: Callable[[Snapshot[Race]], Move]) -> None:
    race, name = game.data, game.data.player.name
    if race.player.is_bot:
        choice = "rest" if bot(game.snapshot()) == bots.REST else "roll"
    else:
        choice = choose(f"{name}: [r]oll or re[s]t?", CHOICES)
    if choice == "rest":
        console.print(f"{name} rests.")
        game.send("rest")
    else:
        die = Random(f"{race.seed}/{race.rolls}").randint(1, 6)
        cards = (
            f", less {race.player.bridge_cards} for bridge cards"
            if race.player.bridge_cards
            else ""
        )
        console.print(f"{name} rolls {die}{cards}.")
        game.send("roll", die)
    if not game.is_in("walking"):
        show_race(game.data)


def walk(game: Actor[Race], bot: Callable[[Snapshot[Race]], Move]) -> None:
    race, name = game.data, game.data.player.name
    if race.player.is_bot:
        route = bot(game.snapshot()).payload
        console.print(f"{name} walks {route}.")
        game.send("walk", route)
    else:
        prompt = f"{name}: your route, {race.steps} of U, D, L and R:"
        ask(prompt, lambda line: send(game, "walk", line.replace(" ", ""), game.data.why_not_walk))
    show_race(game.data)


def show_simulation(options: argparse.Namespace) -> None:
    if options.simulate < 2:
        raise SystemExit("--simulate needs at least 2 games.")
    board, passing = load_map(options.map), options.tools == "passing"
    console.print(
        f"A bot that takes bridges against one that does not, {options.simulate:,} games each way:"
    )
    give_or_take = showable("±", "+-")
    for seat, order in enumerate(("first", "second")):
        share = bots.bridge_takers_share(board, passing, seat, options.simulate, options.seed)
        console.print(
            f"  going {order}, it wins {share.mean:.1%} {give_or_take} {1.96 * share.stderr:.1%} "
            "(a 95% interval)"
        )
