"""Seats that move at once, and the door for clients."""

import json
from enum import Enum
from random import Random
from typing import NamedTuple

import pytest

from fsm_games import Machine, Row, State, Table, always, tick, timeout
from fsm_games.analysis import Move
from fsm_games.players import Game, random_bot, search_bot


class Sign(Enum):
    LOW = 1
    HIGH = 2


class Throw(NamedTuple):
    seat: int
    sign: Sign


class Hands(NamedTuple):
    signs: tuple[Sign | None, ...] = (None, None, None)

    def show(self, throw):
        return Hands((*self.signs[: throw.seat], throw.sign, *self.signs[throw.seat + 1 :]))


ROWS = [
    Row("flip", "tossing", "throwing"),
    Row("throw", "throwing", None, update="show"),
    Row(always(), "throwing", "over", conditions="None not in signs"),
]
HANDS = Machine(Table(["tossing", "throwing", State("over", final=True)], ROWS), Hands)


def waiting(now):
    return tuple(n for n, sign in enumerate(now.data.signs) if now.is_in("throwing") and not sign)


def moves(now, seat):
    return (
        [Move("flip", chance=1)] if seat is None else [Move("throw", Throw(seat, s)) for s in Sign]
    )


def imagine(seen, rng):
    signs = (None if seat in seen[1] else rng.choice(list(Sign)) for seat in range(3))
    return HANDS.at("throwing", Hands(tuple(signs)))


PARTS = {
    "turn": waiting,
    "scores": lambda end: [sign.value for sign in end.data.signs],
    "view": lambda now, seat: (seat, waiting(now)),
    "imagine": imagine,
}
GAME = Game(HANDS, HANDS.initial(Hands()), moves, 3, **PARTS)


@pytest.fixture
def actor():
    actor = HANDS.start(Hands())
    assert GAME.legal(actor.snapshot(), 0) == [] != GAME.legal(actor.snapshot())
    GAME.advance(actor, [None] * 3, Random(0))
    return actor


def test_bots_do_not_wait_for_a_person_and_know_their_own_seat(actor):
    bot = search_bot(GAME, simulations=50)
    GAME.advance(actor, [None, bot, bot], Random(1))
    assert actor.data.signs == (None, Sign.HIGH, Sign.HIGH)
    assert [len(GAME.legal(actor.snapshot(), seat)) for seat in (0, 1, None)] == [2, 0, 2]
    GAME.check()
    assert GAME.play([random_bot] * 3, seed=1).done


def test_a_client_plays_by_json_alone_in_any_order(actor):
    for seat in (2, 0, 1):
        message = json.loads(json.dumps(GAME.message(actor.snapshot(), seat)))
        assert message["moves"][0] == {"trigger": "throw", "payload": {"seat": seat, "sign": "LOW"}}
        assert message["scores"] is None
        GAME.submit(actor, seat, message["moves"][seat % 2])
    assert GAME.message(actor.snapshot(), 0) == {"view": [0, []], "moves": [], "scores": [1, 2, 1]}


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return {"trigger": "throw", "payload": value}


@pytest.mark.parametrize(
    ("seat", "move"),
    [
        (0, Move("throw", Throw(0, Sign.LOW))),
        (1, Move("throw", Throw(2, Sign.LOW))),
        (1, {"trigger": "throw", "payload": {"seat": 1.5, "sign": "LOW"}}),
        (1, nested(100_000)),
        *((1, junk) for junk in (None, "throw", 3, [], {}, {"trigger": "tick()", "payload": 9})),
        *((seat, Move("flip")) for seat in (None, -1, "1", [1])),
    ],
)
def test_anything_else_is_refused_and_gives_nothing_away(actor, seat, move):
    GAME.submit(actor, 0, Move("throw", Throw(0, Sign.HIGH)))
    before = actor.snapshot()
    with pytest.raises(ValueError, match="not your turn|not one of your|seats count") as caught:
        GAME.submit(actor, seat, move)
    assert actor.snapshot() == before and "HIGH" not in str(caught.value)


def test_several_seats_need_moves_that_take_the_seat(actor):
    game = Game(HANDS, actor.snapshot(), lambda now: moves(now, 0), 3, **PARTS)
    with pytest.raises(ValueError, match=r"moves\(snapshot, seat\)"):
        game.legal(actor.snapshot())


class Sword(NamedTuple):
    level: int


class Shield(NamedTuple):
    level: int


ARMOURY = Machine(
    Table(
        ["shop", State("end", final=True)],
        [
            Row("buy", "shop", "end", update=lambda _, got: (got, "secret")),
            Row(timeout(9), "shop", "end"),
        ],
    )
)


def armoury(*payloads, turn=0, view=lambda now, seat: seat):
    moves = (lambda _: [Move("buy", each) for each in payloads]) if payloads else None
    start = ARMOURY.initial("secret")
    return Game(ARMOURY, start, moves, turn=lambda _: turn, scores=lambda _: (0, 0), view=view)


def test_a_game_with_no_view_sends_nothing():
    with pytest.raises(ValueError, match="no view"):
        armoury(1, view=None).message(ARMOURY.initial("secret"), 0)


@pytest.mark.parametrize("pair", [(Sword(1), Shield(1)), (1, True), ((Sword(1),), (Shield(1),))])
def test_moves_that_read_alike_each_come_back_as_itself(pair):
    game = armoury(*pair)
    sent = json.loads(json.dumps(game.message(ARMOURY.initial("secret"), 0)))["moves"]
    for payload, as_sent in zip(pair, sent, strict=True):
        for move in (as_sent, Move("buy", payload)):
            game.submit(actor := ARMOURY.start("secret"), 0, move)
            assert repr(actor.data[0]) == repr(payload)
        assert repr(game.play([lambda *_: move] * 2, seed=1).data[0]) == repr(payload)  # noqa: B023


def test_only_a_seats_own_mistake_is_a_value_error_and_it_cannot_pass_time():
    actor = ARMOURY.start("secret")
    with pytest.raises(RuntimeError, match="^the game's own code failed$"):
        armoury(1, turn=2).submit(actor, 0, {})
    assert armoury().message(actor.snapshot(), 0)["moves"] == [{"trigger": "buy", "payload": None}]
    with pytest.raises(ValueError, match="not one of your legal moves"):
        armoury().submit(actor, 0, Move(tick(), 9.0))
