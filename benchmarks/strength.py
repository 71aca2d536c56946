"""How well the search bot plays games with secrets, against random play and a rule of thumb."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from random import Random
from typing import NamedTuple

from fsm_games import Machine, Row, State, Table, always
from fsm_games.analysis import Move
from fsm_games.players import Game, random_bot, search_bot
from fsm_games_examples.liars_dice import bots as liars

from .timing import Figure

SECONDS_FOR_A_MOVE = 0.02
OVER = State("over", final=True)


def winner(first: int, second: int) -> tuple[float, float]:
    share = (first > second) + (first == second) / 2
    return share, 1 - share


# Tricks: five cards each from two suits of eight. Follow suit if you can; most tricks wins.

DECK = [(suit, rank) for suit in range(2) for rank in range(8)]


class Tricks(NamedTuple):
    hands: tuple[frozenset, ...] = ()
    gone: frozenset = frozenset()
    led: tuple | None = None
    won: tuple[int, int] = (0, 0)
    turn: int = 0

    def deal(self, seed: int) -> "Tricks":
        cards = Random(seed).sample(DECK, 10)
        return Tricks((frozenset(cards[:5]), frozenset(cards[5:])))

    def play(self, card: tuple) -> "Tricks":
        hands, gone = tuple(hand - {card} for hand in self.hands), self.gone | {card}
        if self.led is None:
            return Tricks(hands, gone, card, self.won, 1 - self.turn)
        taker = self.turn if beats(card, self.led) else 1 - self.turn
        won = tuple(count + (seat == taker) for seat, count in enumerate(self.won))
        return Tricks(hands, gone, None, won, taker)

    def is_over(self) -> bool:
        return sum(self.won) == 5


def beats(card: tuple, led: tuple) -> bool:
    return card[0] == led[0] and card[1] > led[1]


TRICK_ROWS = [
    Row("deal", "dealing", "playing", update="deal"),
    Row("play", "playing", None, update="play"),
    Row(always(), "playing", "over", conditions="is_over"),
]
TRICKS = Machine(Table(["dealing", "playing", OVER], TRICK_ROWS), Tricks)
DEALS = tuple(Move("deal", seed, 1 / 1024) for seed in range(1024))


def trick_moves(now):
    if now.is_in("dealing"):
        return DEALS
    hand, led = sorted(now.data.hands[now.data.turn]), now.data.led
    return [Move("play", card) for card in [c for c in hand if led and c[0] == led[0]] or hand]


def trick_view(now, seat):
    return now.data._replace(hands=(now.data.hands[seat],))


def imagine_tricks(seen, rng):
    [mine] = seen.hands
    unseen = [card for card in DECK if card not in mine | seen.gone]
    theirs = frozenset(rng.sample(unseen, len(mine) - bool(seen.led)))
    return TRICKS.at(
        "playing", seen._replace(hands=(theirs, mine) if seen.turn else (mine, theirs))
    )


def lead_high_and_win_cheaply(seen, moves, _rng):
    by_rank = sorted(moves, key=lambda move: move.payload[1])
    if seen.led is None:
        return by_rank[-1]
    return next((move for move in by_rank if beats(move.payload, seen.led)), by_rank[0])


# Sealed bids: the prizes 1 to 6 come up in turn. Each seat bids one of its cards 1 to 6, in secret.


class Auction(NamedTuple):
    cards: tuple[frozenset, ...] = (frozenset(range(1, 7)),) * 2
    prize: int = 1
    sealed: int | None = None
    won: tuple[int, int] = (0, 0)

    def bid(self, card: int) -> "Auction":
        if self.sealed is None:
            return self._replace(sealed=card)
        bids = self.sealed, card
        cards = tuple(hand - {bid} for hand, bid in zip(self.cards, bids, strict=True))
        won = tuple(self.won[n] + self.prize * (bids[n] > bids[1 - n]) for n in range(2))
        return Auction(cards, self.prize + 1, None, won)


BID_ROWS = [
    Row("bid", "bidding", None, update="bid"),
    Row(always(), "bidding", "over", conditions="prize > 6"),
]
AUCTION = Machine(Table(["bidding", OVER], BID_ROWS), Auction)


def bidder(now):
    return int(now.data.sealed is not None)


def bid_moves(now):
    return [Move("bid", card) for card in sorted(now.data.cards[bidder(now)])]


def auction_view(now, _seat):
    return now.data._replace(sealed=now.data.sealed and 0)


def imagine_bids(seen, rng):
    sealed = None if seen.sealed is None else rng.choice(sorted(seen.cards[0]))
    return AUCTION.at("bidding", seen._replace(sealed=sealed))


def the_prize_plus_one(seen, moves, _rng):
    return next((move for move in moves if move.payload == seen.prize + 1), moves[0])


def on_turn(now):
    return now.data.turn


def most_won(end):
    return winner(*end.data.won)


def figures(games: int) -> Iterator[Figure]:
    tricks = Game(
        TRICKS,
        TRICKS.initial(Tricks()),
        trick_moves,
        turn=on_turn,
        scores=most_won,
        view=trick_view,
        imagine=imagine_tricks,
    )
    auction = Game(
        AUCTION,
        AUCTION.initial(Auction()),
        bid_moves,
        turn=bidder,
        scores=most_won,
        view=auction_view,
        imagine=imagine_bids,
    )
    with ProcessPoolExecutor() as pool:
        for name, game, rule, evaluate in (
            ("Liar's dice", liars.game_for((5, 5)), liars.rule_of_thumb, liars.after_this_round),
            ("Tricks", tricks, lead_high_and_win_cheaply, None),
            ("Sealed bids", auction, the_prize_plus_one, None),
        ):
            bot = search_bot(game, simulations=None, seconds=SECONDS_FOR_A_MOVE, evaluate=evaluate)
            for rivals_name, rival in (("random play", random_bot), ("a rule of thumb", rule)):
                share = game.match([bot, rival], games=games, seed=1, executor=pool).by_bot[0]
                won = f"{share.mean:.0%} ± {1.96 * share.stderr:.0%}"
                yield f"{name}, {games} games against {rivals_name}: won", won
