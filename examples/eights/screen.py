"""Crazy Eights in a terminal. You have the first seat, and bots have the others."""

from random import Random

from fsm_games import Actor, Snapshot, Step
from fsm_games.players import random_bot, search_bot

from .. import session
from ..terminal import BadEntry, ask, console
from .bots import game_for
from .rules import EIGHTS, Eights, Suit

HELP = "Type a card that matches in suit or rank, as in 10H, or an eight. Or draw, pass or undo."


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    parser = session.parser_for(
        "eights", "Crazy Eights, with two decks.", is_random=True, saves=True
    )
    parser.add_argument("--seats", type=int, choices=(2, 3, 4), default=2, help="yours and bots'")
    parser.add_argument("--simulate", type=int, metavar="GAMES", help="only report if it is fair")
    options = parser.parse_args(argv)
    if options.simulate is not None:
        bots = [random_bot] * options.seats
        print(game_for(options.seats).match(bots, games=options.simulate, seed=options.seed))
        return

    actor = session.begin(EIGHTS, options, lambda: Eights(options.seats))
    screen = Screen(actor)
    console.print(HELP, style="dim")
    session.play(EIGHTS, actor, {"playing": screen.take_turn, "naming": screen.take_turn}, options)
    console.print(f"First out: {actor.data.players[actor.data.turn].name}.", style="bold")


class Screen:
    def __init__(self, actor: Actor[Eights]) -> None:
        self.actor, self.data = actor, actor.data
        self.game = game_for(len(self.data.players))
        self.bots = [None] + [search_bot(self.game, simulations=60)] * (len(self.data.players) - 1)
        self.history: list[Snapshot[Eights]] = []
        self.mover = self.data.turn
        actor.listen(self.narrate)

    def take_turn(self) -> None:
        if self.data.turn != 0:
            self.game.advance(self.actor, self.bots, Random(str(self.data.pile)))
            return
        counts = ", ".join(f"{each.name}: {len(each.hand)}" for each in self.data.players[1:])
        hand = sorted(self.data.hand, key=lambda card: card.suit.value)
        console.print(f"\nPile: {self.data.pile[-1]}, so {self.data.suit.name.lower()}. {counts}.")
        console.print("Hand:", *hand, style="bold")
        ask("Name a suit (C, D, H, S):" if self.actor.is_in("naming") else "Your move:", self.obey)

    def obey(self, line: str) -> None:
        word, before = line.upper(), self.actor.snapshot()
        choices: dict[str, tuple[str, object]] = {str(c): ("play", c) for c in self.data.hand}
        choices |= {name: ("name", suit) for suit in Suit for name in (suit.name, suit.value)}
        if word == "UNDO":
            if not self.history:
                raise BadEntry("There is nothing to undo.")
            self.actor.restore(self.history.pop())
            return
        trigger, payload = choices.get(word, (word.lower(), None))
        if trigger not in ("draw", "pass") and word not in choices:
            raise BadEntry(HELP)
        if not self.actor.can(trigger, payload):
            raise BadEntry("Not now. Play if you can, else draw, and pass only if none is left.")
        self.actor.send(trigger, payload)
        self.history.append(before)

    def narrate(self, step: Step) -> None:
        if self.mover != 0:
            what = f" {step.payload}" if step.trigger == "play" else ""
            what = f" {step.payload.name.lower()}" if step.trigger == "name" else what
            console.print(f"{self.data.players[self.mover].name}: {step.trigger}{what}")
        self.mover = self.data.turn
