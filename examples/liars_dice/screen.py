"""Liar's dice in a terminal. All that is printed comes from one seat's view."""

import argparse
import re
from functools import partial
from random import Random

from rich.text import Text

from fsm_games import Actor, Step

from .. import session
from ..terminal import BadEntry, ask, console, send
from . import bots
from .rules import LIARS_DICE, Bid, Cups, Hand, View

SEATS, DICE = range(2, 7), range(1, 6)
HELP = "Bid a count and a face, as in 3 5 for three fives, or type call. Ones are not wild."


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    parser = session.parser_for("liars-dice", "Bluff with hidden dice.", is_random=True, saves=True)
    parser.add_argument("--players", type=int, metavar="N", default=1, help="people (default: 1)")
    parser.add_argument("--bots", type=int, metavar="N", help="bots (2 to 6 seats in all)")
    parser.add_argument(
        "--dice", type=int, metavar="N", choices=DICE, default=5, help="for each seat"
    )
    options = parser.parse_args(argv)

    screen = Screen(session.begin(LIARS_DICE, options, partial(new_cups, options)))
    console.rule(Text("Liar's dice", "bold"))
    console.print(HELP, style="dim")
    turns = dict.fromkeys(("rolling", "opening", "raising", "showing"), screen.take_turn)
    session.play(LIARS_DICE, screen.actor, turns, options)
    console.print(f"{screen.names[screen.seen_by(0).turn]} wins.", style="bold")


def new_cups(options: argparse.Namespace) -> Cups:
    people = options.players
    robots = max(0, 2 - people) if options.bots is None else options.bots
    if min(people, robots) < 0 or people + robots not in SEATS:
        raise SystemExit(f"A game has 2 to 6 seats in all, not {people} players and {robots} bots.")
    return Cups((options.dice,) * (people + robots), people=people, seed=options.seed)


class Screen:
    def __init__(self, actor: Actor[Cups]) -> None:
        cups = actor.data
        self.actor, self.game, self.seed = actor, bots.game_for(cups.counts), cups.seed
        self.bots = [
            None if seat < cups.people else bots.searching(self.game)
            for seat in range(len(cups.counts))
        ]
        self.names = [
            f"{'Bot' if bot else 'Player'} {seat + 1}" for seat, bot in enumerate(self.bots)
        ]
        actor.listen(self.narrate)

    def seen_by(self, seat: int) -> View:
        seen: View = self.game.view(self.actor.snapshot(), seat)
        return seen

    def take_turn(self) -> None:
        seen = self.seen_by(0)
        if self.actor.is_in("bidding") and self.bots[seen.turn] is None:
            self.show(self.seen_by(seen.turn))
            ask(f"{self.names[seen.turn]}, your move:", self.obey)
            if self.bots.count(None) > 1:
                console.clear()
        else:
            self.game.advance(
                self.actor, self.bots, Random(f"{self.seed}/{seen.counts}/{seen.bids}")
            )

    def obey(self, line: str) -> None:
        if line.casefold() in ("c", "call", "liar"):
            send(self.actor, "call")
        elif bid := re.fullmatch(r"(\d{1,3})\s*[ x,]\s*(\d{1,3})", line.casefold()):
            send(self.actor, "bid", Bid(int(bid[1]), int(bid[2])), self.actor.data.why_not_bid)
        else:
            raise BadEntry(HELP)

    def show(self, seen: View) -> None:
        if self.bots.count(None) > 1:
            ask(f"{self.names[seen.seat]}, press Enter when only you can see.", str)
        others = ", ".join(
            f"{name} has {n}" for name, n in zip(self.names, seen.counts, strict=True)
        )
        console.print(f"\n  Dice: {others}.")
        if seen.bids:
            console.print(f"  Bids: {', '.join(spelt(bid) for _, bid in seen.bids)}.")
        console.print(Text.assemble("  Yours: ", dice_text(seen.hand)))

    def narrate(self, step: Step) -> None:
        seen: View = self.game.view(step.snapshot, 0)
        if step.trigger == "bid":
            console.print(f"{self.names[seen.bids[-1][0]]} bids {spelt(seen.bids[-1][1])}.")
        elif step.trigger == "call":
            bidder, bid = seen.bids[-1]
            found = sum(hand.count(bid.face) for hand in seen.shown)
            console.print(f"{self.names[seen.turn]} calls.", style="bold")
            for name, hand in zip(self.names, seen.shown, strict=True):
                if hand:
                    console.print(Text.assemble(f"  {name:<9}", dice_text(hand, bid.face)))
            loser = self.names[seen.turn if found >= bid.dice else bidder]
            console.print(f"The table has {spelt(Bid(found, bid.face))}, so {loser} loses a die.\n")


def spelt(bid: Bid) -> str:
    return f"{bid.dice} x {bid.face}"


def dice_text(hand: Hand, lit: int = 0) -> Text:
    return Text(" ").join(
        Text(f"[{face}]", "bold yellow" if face == lit else "bold") for face in hand
    )
