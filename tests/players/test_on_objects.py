"""Bots and analysis on games whose cards are objects."""

import json
from random import Random

import pytest

from fsm_games import LimitError, Machine, Row, State, Table, always
from fsm_games.analysis import Move, _search, explore, simulate
from fsm_games.players import Game, random_bot, search_bot


class Card:
    made = 0

    def __new__(cls, *_):
        Card.made += 1
        return super().__new__(cls)

    def __init__(self, rank):
        self.rank = rank


class SlottedCard:
    __slots__ = ("rank",)

    def __init__(self, rank):
        self.rank = rank


class Hand:
    """The deck has a card like each one in the hand."""

    def __init__(self, kind=Card, plays=1):
        self.deck, self.cards = [kind(3), kind(2), kind(1)], [kind(1), kind(3), kind(2), kind(2)]
        self.played, self.plays = [], plays

    def holds(self, card):
        return card in self.cards

    def play(self, card):
        self.cards.remove(card)
        self.played.append(card)

    def is_over(self):
        return len(self.played) == self.plays


RULES = Machine(
    Table(
        ["on", State("end", final=True)],
        [
            Row("play", "on", None, conditions="holds", update="play"),
            Row(always(), "on", "end", conditions="is_over"),
        ],
    ),
    Hand,
    ignore=["Card.made"],
)


def moves(now):
    return [Move("play", card) for card in now.data.cards]


def points(hand):
    return sum(card.rank * 10**-turn for turn, card in enumerate(hand.played))


def game_of(hand, **changes):
    parts = {"moves": moves, "turn": lambda now: 0, "scores": lambda end: [points(end.data)]}
    return Game(RULES, RULES.at("on", hand), players=1, **parts | changes)


@pytest.mark.parametrize("kind", [Card, SlottedCard])
@pytest.mark.parametrize("is_hidden", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_bot_plays_its_own_card_and_not_the_like_one_in_the_deck(kind, is_hidden, seed):
    def imagine(seen, rng):
        hand = Hand(kind, plays=2)
        hand.cards, hand.played = rng.sample(seen["cards"], len(seen["cards"])), seen["played"]
        return RULES.at("on", hand)

    def view(now, seat):
        return {"cards": sorted(now.data.cards, key=lambda c: c.rank), "played": now.data.played}

    game = game_of(Hand(kind, plays=2), **{"view": view, "imagine": imagine} if is_hidden else {})
    game.check()
    actor = RULES.start(hand := Hand(kind, plays=2))
    best = hand.cards[1]
    game.advance(actor, [search_bot(game, simulations=60)], Random(seed))
    assert hand.played[0] is best and actor.done and len(hand.deck) == 3


def test_a_search_copies_the_game_once_for_a_simulation_however_long_that_is():
    def copies(plays, run):
        game = game_of(hand := Hand(plays=plays))
        start = RULES.at("on", hand)
        legal, Card.made = game.legal(start), 0
        run(game, start, legal)
        return Card.made / 7

    def think(game, start, legal):
        search_bot(game, simulations=50)(start, legal, Random(1))

    def play(game, start, legal):
        simulate(RULES, start, moves, reward=lambda end: points(end.data), games=50, seed=1)

    assert all(copies(plays, run) < 60 for plays in (2, 4) for run in (think, play))


def test_a_match_leaves_the_start_as_it_was_and_counts_whole_games():
    hand = Hand(plays=4)
    report = game_of(hand).match([random_bot], games=20, seed=1)
    assert "4.0 on average" in str(report) and hand.played == []


def spoil(now):
    now.data.deck.clear()


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("moves", lambda now: spoil(now) or moves(now)),
        ("turn", lambda now: spoil(now) or 0),
        ("view", lambda now, seat: spoil(now)),
        ("scores", lambda end: spoil(end) or [0]),
    ],
)
def test_check_names_a_function_that_changes_the_data(name, function):
    with pytest.raises(ValueError, match=f"{name} changed the data"):
        game_of(Hand(), **{name: function}).check()


def test_cards_go_to_a_client_and_the_move_comes_back_as_the_live_card():
    game = game_of(Hand(), view=lambda now, seat: {"cards": now.data.cards})
    actor = RULES.start(hand := Hand())
    chosen = hand.cards[1]
    message = json.loads(json.dumps(game.message(actor.snapshot(), 0)))
    assert message["view"] == {"cards": [{"rank": rank} for rank in (1, 3, 2, 2)]}
    game.submit(actor, 0, message["moves"][1])
    assert hand.played == [chosen]


class Circle:
    def __init__(self):
        self.seats, self.turns = {"north": 0, "south": 0}, 0

    def rotate(self):
        first = next(iter(self.seats))
        self.seats[first] = self.seats.pop(first)

    def count(self):
        self.turns += 1


def test_the_order_of_a_dict_tells_snapshots_apart():
    rules = Machine(Table(["on"], [Row("pass", "on", None, update="rotate")]), Circle)
    assert len(explore(rules, rules.initial(Circle()))) == 2


def test_a_search_stops_before_its_snapshots_fill_the_memory(monkeypatch):
    monkeypatch.setattr(_search, "MAX_SEARCH_BYTES", 200_000)
    rules = Machine(Table(["on"], [Row("pass", "on", None, update="count")]), Circle)
    with pytest.raises(LimitError, match="fill the memory"):
        explore(rules, rules.initial(Circle()), limit=10_000)
