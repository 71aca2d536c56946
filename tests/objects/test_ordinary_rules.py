"""Rules that are ordinary methods, in play and in what-ifs."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from random import Random

import numpy
import pytest

from fsm_games import (
    Machine,
    Row,
    State,
    Table,
    TableError,
    World,
    always,
    dump_snapshot,
    load_snapshot,
    record,
    replay,
)
from fsm_games.analysis import Move, explore
from fsm_games.players import Game, random_bot, search_bot, to_pettingzoo


class Cards:
    """Each seat plays one card, and the higher wins."""

    def __init__(self):
        self.deck, self.hands, self.pile = list(range(8)), [[], []], []

    def deal(self, *, rng):
        rng.shuffle(self.deck)
        self.hands = [self.deck[:2], self.deck[2:4]]

    def play(self, card):
        self.hands[len(self.pile)].remove(card)
        self.pile.append(card)

    def is_over(self):
        return len(self.pile) == 2


TABLE = Table(
    ["dealing", "playing", State("over", final=True)],
    [
        Row(always(), "dealing", "playing", update="deal"),
        Row("play", "playing", None, update="play"),
        Row(always(), "playing", "over", conditions="is_over"),
    ],
    name="cards",
)
CARDS = Machine(TABLE, Cards)


def moves(now):
    cards = now.data
    return [Move("play", card) for card in cards.hands[len(cards.pile)]]


def turn(now):
    return len(now.data.pile)


def scores(end):
    first, second = end.data.pile
    return (1, 0) if first > second else (0, 1)


def game(start):
    return Game(CARDS, start, moves, turn=turn, scores=scores)


def test_a_seed_a_rewind_a_load_and_a_replay_deal_the_same_cards(tmp_path):
    actor = CARDS.resume(undealt := CARDS.at("dealing", Cards()))
    text = dump_snapshot(CARDS, undealt)
    with record(actor, tmp_path / "run.jsonl"):
        actor.tick(0)
    hands = actor.data.hands
    actor.restore(undealt), actor.tick(0)
    (loaded := CARDS.resume(load_snapshot(CARDS, text))).tick(0)
    assert hands[0] and actor.data.hands == loaded.data.hands == hands
    assert replay(CARDS, tmp_path / "run.jsonl").data.hands == hands
    assert CARDS.start(Cards(), seed=1).snapshot() == CARDS.initial(Cards(), seed=1)


@pytest.mark.parametrize("start", [CARDS.at("dealing", Cards()), CARDS.initial(Cards())])
def test_each_game_has_a_deal_of_its_own(start):
    ends = {tuple(game(start).play([random_bot] * 2, seed=n).data.deck) for n in range(20)}
    assert len(ends) > 15
    assert game(start).match([random_bot] * 2, games=10, seed=1).rows[1] == 10


@pytest.mark.parametrize("dice", [Random(1), numpy.random.default_rng(1)])
def test_a_game_refuses_dice_that_a_bot_could_foresee(dice):
    cards = Cards()
    cards.dice = dice
    with pytest.raises(ValueError, match=r"Cards\.dice.*rng"):
        game(CARDS.at("dealing", cards))


def test_a_bot_plays_well_and_the_same_in_a_process_pool():
    cards = game(CARDS.at("dealing", Cards()))
    bots = [search_bot(cards, simulations=20), random_bot]
    with ProcessPoolExecutor(1) as pool:
        report = cards.match(bots, games=20, seed=1, executor=pool, progress=False)
    assert str(report) == str(cards.match(bots, games=20, seed=1, progress=False))
    (dealt := Cards()).hands = [[0, 7], [3, 4]]
    now = CARDS.at("playing", dealt)
    assert bots[0](now, moves(now), Random(1)) == Move("play", 7)


def test_it_is_a_pettingzoo_environment():
    spaces, numpy = pytest.importorskip("gymnasium.spaces"), pytest.importorskip("numpy")
    environment = to_pettingzoo(
        game(CARDS.at("dealing", Cards())),
        actions=[Move("play", card) for card in range(8)],
        observe=lambda now: numpy.array(len(now.data.pile)),
        observation_space=spaces.Discrete(3),
    )
    environment.reset(seed=1)
    for _ in range(2):
        environment.step(int(environment.last()[0]["action_mask"].argmax()))
    assert sorted(environment.rewards.values()) == [0, 1]


def test_exact_analysis_refuses_rng_by_name_and_takes_a_dealt_hand():
    with pytest.raises(ValueError, match="rng"):
        explore(CARDS, CARDS.at("dealing", Cards()), moves)
    assert len(explore(CARDS, CARDS.initial(Cards(), seed=1), moves)) == 7


def test_a_game_refuses_data_that_holds_its_own_dice():
    (cards := Cards()).luck = Random(1)
    with pytest.raises(ValueError, match="Cards.luck.*rng"):
        game(CARDS.at("dealing", cards))


def test_a_guard_cannot_take_rng():
    with pytest.raises(TableError, match="only an update or an effect"):
        Machine(Table(["a"], [Row("go", "a", None, conditions="deal")]), Cards)


class Orc:
    def __init__(self, foe=None):
        self.hp, self.foe, self.log = 10, foe, []

    def strike(self):
        self.foe.hp -= 3
        self.log.append("struck")

    def fail(self):
        raise ZeroDivisionError

    def wound(self):
        self.hp -= 10


def orcs(*rows, **options):
    return Machine(Table(["up", "down"], rows), Orc, **options)


@pytest.mark.parametrize("options", [{}, {"keep": "hp"}, {"ignore": ["foe", "log"]}])
def test_neither_a_what_if_nor_a_failed_step_leaves_a_mark_on_a_neighbour(options):
    rows = [
        Row("strike", "up", None, update="strike"),
        Row("fumble", "up", None, update="strike", after="fail"),
    ]
    machine, world = orcs(*rows, cosmetic_effects=True, atomic=True, **options), World()
    foe = world.spawn(machine, Orc()).data
    actor = world.spawn(machine, Orc(foe))
    machine.step(actor.snapshot(), "strike")
    with pytest.raises(ZeroDivisionError):
        actor.send("fumble")
    assert (foe.hp, actor.data.log) == (10, [])


def test_a_what_if_refuses_to_skip_an_effect_and_gives_both_ways_out():
    machine = orcs(Row("hit", "up", None, after="wound"))
    with pytest.raises(ValueError, match=r"(?s)'wound'.*update='wound'.*cosmetic_effects=True"):
        machine.step(machine.initial(Orc()), "hit")
    trusting = orcs(Row("hit", "up", "down", after="wound"), cosmetic_effects=True)
    assert trusting.step(trusting.initial(Orc()), "hit").state == "down"


def test_an_update_that_returns_something_else_is_refused_and_undone():
    actor = orcs(Row("hit", "up", None, update=lambda orc: orc.wound() or 5)).start(Orc())
    with pytest.raises(TypeError, match="returns None or self"):
        actor.send("hit")
    assert actor.data.hp == 10


def test_an_attached_object_takes_updates():
    orcs(Row("hit", "up", "down", update=["wound", "hp += 1"])).attach(orc := Orc())
    assert orc.hit() and (orc.state, orc.hp) == ("down", 1)


@pytest.mark.parametrize("runner", [None, "compiled"])
def test_always_rows_get_a_turn_after_an_on_tick_effect(runner):
    rows = [Row(always(), "up", "down", conditions="hp <= 0")]
    table = Table([State("up", on_tick="wound"), "down"], rows)
    (actor := Machine(table, Orc, runner=runner).start(Orc())).tick(0.1)
    assert actor.state == "down"


class Sentry:
    def __init__(self):
        self.seen, self.fsm = [], None

    def look(self):
        self.seen.append(self.fsm and self.fsm.state)


@pytest.mark.parametrize("has_a_handle", [False, True])
def test_a_loaded_snapshot_takes_what_ifs(has_a_handle):
    machine = Machine(Table(["a", "b"], [Row("look", "a", "b", update="look")]), Sentry)
    actor = machine.start(Sentry())
    actor.data.fsm = actor if has_a_handle else None
    loaded = load_snapshot(machine, dump_snapshot(machine, actor.snapshot()))
    assert machine.step(loaded, "look").data.seen == ["a" if has_a_handle else None]


class Tile:
    def __init__(self):
        self.flips = 0


@dataclass(frozen=True)
class Lay:
    tile: Tile


class Rack:
    hand: list[Tile]
    laid: list[Tile]

    def __init__(self):
        self.hand, self.laid = [Tile() for _ in range(3)], []

    def lay(self, tile):
        self.hand.remove(tile)
        self.laid.append(tile)
        tile.flips += 1

    def lay_two(self, one, other):
        self.lay(one)
        self.lay(other)

    def obey(self, event):
        self.lay(event.tile)


def rack(**options):
    rows = [
        Row("lay", "open", None, update="lay"),
        Row("lay_two", "open", None, update="lay_two"),
        Row(Lay, "open", None, update="obey"),
        Row("open", "shut", "open"),
    ]
    states = [State("shut", defer=["lay", "lay_two", Lay]), "open"]
    return Machine(Table(states, rows, name="rack"), Rack, **options)


LAYINGS = pytest.mark.parametrize(
    "event", [lambda hand: ("lay", hand[1]), lambda h: ("lay_two", *h[1:]), lambda h: (Lay(h[1]),)]
)
KEEPINGS = pytest.mark.parametrize("options", [{}, {"keep": ["hand", "laid"]}])


@LAYINGS
@KEEPINGS
@pytest.mark.parametrize("is_held", [False, True])
def test_a_payload_that_is_part_of_the_data_replays(event, options, is_held, tmp_path):
    machine = rack(**options)
    actor = machine.resume(machine.at("shut" if is_held else "open", Rack()))
    with record(actor, tmp_path / "run.jsonl"):
        actor.send(*event(actor.data.hand))
        assert not is_held or actor.send("open")
        actor.send("lay", actor.data.hand[0])
    assert replay(machine, tmp_path / "run.jsonl") == actor.snapshot()


@LAYINGS
@KEEPINGS
@pytest.mark.parametrize("way", ["resume", "load", "load and restore", "what-if"])
def test_a_held_payload_goes_on_being_part_of_the_data(event, options, way):
    machine = rack(**options)
    actor = machine.start(Rack())
    if way == "what-if":
        snapshot = machine.step(actor.snapshot(), *event(actor.data.hand))
    else:
        actor.send(*event(actor.data.hand))
        snapshot = actor.snapshot()
    if way.startswith("load"):
        snapshot = load_snapshot(machine, dump_snapshot(machine, snapshot))
    if way in ("resume", "load"):
        actor = machine.resume(snapshot)
    else:
        actor.restore(snapshot)
    second = actor.data.hand[1]
    actor.send("open")
    assert actor.data.laid[0] is second and second.flips == 1


def test_a_game_that_was_started_on_a_snapshots_data_plays_its_own_cards():
    machine = rack()
    first = machine.resume(machine.at("open", Rack()))
    second = machine.resume(machine.at("open", first.snapshot().data))
    tiles = Game(
        machine,
        machine.at("open", Rack()),
        lambda now: [Move("lay", tile) for tile in now.data.hand],
        players=1,
        turn=lambda _: 0,
        scores=lambda _: [0],
    )
    tiles.advance(second, [random_bot], Random(1))
    assert [tile.flips for tile in first.data.hand + second.data.laid] == [0, 0, 0, 1, 1, 1]
