"""Blackjack in a terminal."""

import re
from fractions import Fraction

from rich.cells import cell_len
from rich.text import Text

from fsm_games import Actor, Snapshot

from .. import session
from ..terminal import BadEntry, ask, choose, console, send, showable
from .cards import Card, Deck, shuffled
from .chart import show_odds
from .hand import Dealer, Hand
from .odds import advice
from .rules import ROUND, Round

SUIT_LETTERS = {"♠": "s", "♥": "h", "♦": "d", "♣": "c"}
VERDICTS = {"bust": Text("  bust", "red"), "blackjack": Text("  blackjack!", "bold yellow")}


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    parser = session.parser_for("blackjack", "A round of blackjack.", is_random=True, saves=True)
    parser.add_argument("--dealer", choices=[rule.value for rule in Dealer], default=Dealer.TO_17)
    parser.add_argument("--odds", action="store_true", help="solve the game instead of playing it")
    parser.add_argument("--hints", action="store_true", help="show the best move and its value")
    options = parser.parse_args(argv)
    if options.odds:
        show_odds(Dealer(options.dealer))
        return

    game = session.begin(ROUND, options, lambda: Round(options.seed, Dealer(options.dealer)))
    screen = Screen(game, shuffled(game.data.seed), options.hints)
    turns = {
        "seating": screen.ask_names,
        "betting": screen.ask_bet,
        "dealing": screen.deal,
        "deciding": screen.ask_decision,
        "drawing": screen.draw_for_player,
        "dealers_turn": screen.draw_for_dealer,
    }
    console.rule(Text(showable("♠ ♥ Blackjack ♦ ♣", "Blackjack"), "bold"))
    if options.resume and game.is_in("players_turn"):
        screen.show_table()
    session.play(ROUND, game, turns, options)
    screen.show_result()


class Screen:
    def __init__(self, game: Actor[Round], deck: Deck, hints: bool) -> None:
        self.game = game
        self.deck = deck
        self.hints = hints

    def ask_names(self) -> None:
        def accept(line: str) -> None:
            names = tuple(name.strip() for name in line.split(","))
            send(self.game, "seat", names, self.game.data.why_not_seat)

        ask("Who is playing? Separate names with commas:", accept)

    def ask_bet(self) -> None:
        def accept(line: str) -> None:
            if not re.fullmatch(r"\d{1,20}|\d{1,3}(,\d{3}){1,6}", line):
                raise BadEntry("A bet is a whole number above zero, such as 10000.")
            send(self.game, "bet", int(line.replace(",", "")), self.game.data.why_not_bet)

        ask(f"How much does {self.game.data.bettor.name} bet?", accept)

    def deal(self) -> None:
        self.turn_over_a_card()
        if self.game.data.all_are_dealt():
            self.show_table()

    def ask_decision(self) -> None:
        round_ = self.game.data
        hand = round_.player.hand.data
        if self.hints:
            move, value = advice(round_.dealer_rule, round_.dealer.data.cards[0], hand.cards)
            console.print(f"Hint: {move}, worth {value:+.3f} of the bet", style="cyan")
        prompt = f"{round_.player.name} has {hand.total}. Another card? [y/n]"
        self.game.send(choose(prompt, {"y": "hit", "n": "stay", "yes": "hit", "no": "stay"}))

    def draw_for_player(self) -> None:
        index = self.game.data.seats.index(self.game.data.player)
        self.turn_over_a_card()
        seat = self.game.data.seats[index]
        self.show_line(seat.name, hand_text(seat.hand))

    def draw_for_dealer(self) -> None:
        total = self.game.data.dealer.data.total
        console.print(
            Text.assemble(f"The dealer has {total} and draws ", card_text(self.turn_over_a_card()))
        )

    def turn_over_a_card(self) -> Card:
        card = self.deck[self.game.data.cards_out]
        self.game.send("card", card)
        return card

    def show_table(self) -> None:
        upcard = card_text(self.game.data.dealer.data.cards[0])
        self.show_hands(Text.assemble(upcard, " ", (" ?? ", "white on blue")))

    def show_result(self) -> None:
        self.show_hands(hand_text(self.game.data.dealer))
        console.print("Profits", style="bold")
        for name, profit in self.game.data.profits().items():
            style = "green" if profit > 0 else "red" if profit < 0 else ""
            self.show_line(name, Text(money(profit), style))

    def show_hands(self, dealers: Text) -> None:
        console.print()
        self.show_line("Dealer", dealers)
        for seat in self.game.data.seats:
            self.show_line(seat.name, hand_text(seat.hand))
        console.print()

    def show_line(self, name: str, text: Text) -> None:
        width = max(len("Dealer"), *(cell_len(seat.name) for seat in self.game.data.seats))
        console.print(Text.assemble("  ", (name, "bold"), " " * (width - cell_len(name) + 2), text))


def card_text(card: Card) -> Text:
    face = showable(str(card), card.rank + SUIT_LETTERS[card.suit])
    return Text(f" {face} ", f"{'red' if card.suit in '♥♦' else 'black'} on bright_white")


def hand_text(hand: Snapshot[Hand]) -> Text:
    cards = Text(" ").join(card_text(card) for card in hand.data.cards)
    return Text.assemble(cards, f"  {hand.data.total}", VERDICTS.get(str(hand.state), ""))


def money(amount: Fraction) -> str:
    """Profits are whole or end in a half, so this is exact."""
    sign = "+" if amount > 0 else "-" if amount < 0 else ""
    return f"{sign}{int(abs(amount))}{'.5' if amount.denominator == 2 else ''}"
