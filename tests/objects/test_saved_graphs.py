"""A rewind, a save and load, and never having left all give the same game."""

import copy
import json
from collections import deque
from dataclasses import dataclass, field
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsm_games import (
    Machine,
    Row,
    SaveError,
    Table,
    World,
    always,
    dump_snapshot,
    dump_world,
    load_snapshot,
    load_world,
    timeout,
)  # fmt: skip
from helpers import ROOT, final


@dataclass(unsafe_hash=True)
class Banner:
    motto: str


class Unit:
    """Hashed by a kept name, with a kept property over something inside it."""

    __slots__ = ("bag", "banner", "foes", "luck", "name", "rivals", "stats", "target", "threat")

    bag: deque[int]
    luck: Random
    banner: Banner
    foes: "set[Unit]"
    rivals: "frozenset[Unit]"
    threat: "dict[Unit, list[int]]"

    def __init__(self, name=""):
        self.name, self.stats, self.target, self.banner = name, {"hp": 9}, None, Banner("")
        self.bag, self.luck = deque(maxlen=3), Random(0)
        self.foes, self.rivals, self.threat = set(), frozenset(), {}

    hp = property(lambda self: self.stats["hp"], lambda self, hp: self.stats.update(hp=hp))

    def __hash__(self):
        return hash(self.name)

    def __eq__(self, other):
        return isinstance(other, Unit) and self.name == other.name

    def brawl(self):
        self.bag.append(self.luck.randrange(100))
        if self.target is not None:
            self.target.hp -= self.luck.randrange(3)


class Elite(Unit): ...


class Boss(Elite): ...


class Game:
    luck: Random

    def __init__(self):
        self.luck, self.fallen = Random(0), []


def machine(name, keep):
    rows = [
        Row("hit", "alive", None, update="hp -= 1"),
        Row(timeout(1), "alive", "=", after="brawl"),
        Row(always(), "alive", "dead", conditions="hp <= 0"),
        Row("die", "alive", "dead"),
    ]
    return Machine(Table(["alive", final("dead")], rows, name=name), Unit, keep=keep)


BODY = machine("body", ("foes", "rivals", "threat", "hp", "bag", "luck", "target", "name"))
MIND = machine("mind", ("banner", "hp"))


def meddle(world, luck, count):
    """Change the game at random, from outside and by events."""
    for _ in range(count):
        actors = list(world)
        if len(actors) < 3 or luck.random() < 0.1:
            unit = luck.choice([Unit, Elite, Boss])(f"{luck.getrandbits(40)}")
            world.spawn(BODY, unit), world.spawn(MIND, unit)
            continue
        actor, other = luck.choice(actors), luck.choice(actors).data
        unit, name = actor.data, luck.choice(["bag", "luck", "banner", "foes", "threat"])
        match luck.randrange(9):
            case 0:
                setattr(unit, name, getattr(other, name))
            case 1:
                unit.target = other
            case 2:
                unit.foes.add(other)
                unit.rivals |= {other}
            case 3:
                unit.threat.setdefault(other, next(iter(other.threat.values()), [])).append(1)
            case 4:
                unit.luck = world.data.luck
                unit.banner = Banner(unit.name)
            case 5:
                world.data.fallen.append(unit)
                actor.send("die")
            case 6:
                actor.send(luck.choice(["hit", "die"]))
            case _:
                world.tick(0.4)


def picture(world):
    """The whole graph, with each mutable value numbered as it is first met."""
    numbers = {}

    def look(value):
        if isinstance(value, int | str | None):
            return value
        if isinstance(value, frozenset):
            return [look(each) for each in by_name(value)]
        if id(value) in numbers:
            return f"#{numbers[id(value)]}"
        numbers[id(value)] = len(numbers)
        if isinstance(value, Unit):
            return type(value), value.hp, [look(getattr(value, name)) for name in NAMES]
        if isinstance(value, set):
            return [look(each) for each in by_name(value)]
        if isinstance(value, dict):
            return [(look(key), look(value[key])) for key in value]
        if isinstance(value, Random):
            return hash(value.getstate()[1])
        return value.motto if isinstance(value, Banner) else list(map(look, value))

    def by_name(units):
        assert all(each in units for each in units), "it was hashed before it was filled in"
        return sorted(units, key=lambda each: each.name)

    actors = [(a.id, a.state, a.next_timeout, look(a.data)) for a in world]
    return world.time, actors, look(world.data.luck), look(world.data.fallen)


NAMES = [name for name in Unit.__slots__ if name != "stats"]


@given(st.integers(0, 2**32))
def test_a_rewind_a_load_and_never_having_left_agree_and_reading_changes_nothing(seed):
    def begun():
        world = World(Game(), keep=("luck", "fallen"))
        meddle(world, Random(seed), 50)
        return world

    def played_on(world):
        meddle(world, Random(seed + 1), 30)
        return picture(world)

    world = begun()
    now, then, text = picture(world), world.snapshot(), dump_world(world)
    own = [(actor, actor.snapshot()) for actor in world]
    future = played_on(begun())
    assert picture(world) == now and played_on(world) == future
    for actor, snapshot in own[:3]:
        assert snapshot.data.hp - BODY_OR_MIND[actor.id % 2].step(snapshot, "hit").data.hp == 1
    assert picture(world) == future
    world.restore(then)
    assert picture(world) == now and played_on(world) == future
    loaded = load_world(text, [BODY, MIND], into=Game())
    assert picture(loaded) == now and played_on(loaded) == future


BODY_OR_MIND = BODY, MIND


@dataclass(slots=True)
class Grunt:
    target: "Grunt | None" = None
    hp: int = 5
    image: object = field(default_factory=object)


@dataclass
class Captain(Grunt): ...


GRUNT = Machine(
    Table(["alive", final("dead")], [["die", "alive", "dead"]], name="grunt"),
    Grunt,
    keep=("target", "hp"),
)


def squad():
    world = World()
    dead = world.spawn(GRUNT, Grunt(hp=1))
    world.spawn(GRUNT, Captain(dead.data))
    dead.send("die")
    return world


def test_a_copy_of_a_world_saves_with_its_dead():
    loaded = load_world(dump_world(copy.deepcopy(squad())), [GRUNT])
    assert (type(loaded[1].data), type(loaded[1].data.target)) == (Captain, Grunt)
    assert loaded[1].data.target.hp == 1


def test_make_is_given_the_class_and_may_not_make_another():
    text = dump_world(squad())
    assert type(load_world(text, [GRUNT], make=lambda _, kind: kind())[1].data) is Captain
    with pytest.raises(SaveError, match="a Captain was saved, and cannot be loaded into a Grunt"):
        load_world(text, [GRUNT], make=lambda _, kind: Grunt())
    with pytest.raises(TypeError, match="make takes two arguments"):
        load_world(text, [GRUNT], make=lambda _: Grunt())


def test_a_class_is_found_after_a_move_or_a_renaming_and_is_never_imported():
    text = dump_snapshot(GRUNT, GRUNT.initial(Captain()))

    def load(name, **options):
        edited = json.dumps(json.loads(text) | {"subclass": name})
        return type(load_snapshot(GRUNT, edited, **options).data)

    assert load("elsewhere:Captain") is load("old:Chief", renamed={"Chief": "Captain"}) is Captain
    with pytest.raises(SaveError, match="no subclass of Grunt is named 'Popen'"):
        load("subprocess:Popen")


@pytest.mark.parametrize("data", [7, {"score": [1]}, Random(3)])
def test_plain_data_of_a_world_loads_with_no_into(data):
    loaded = load_world(dump_world(World(data)), []).data
    assert loaded.random() == data.random() if isinstance(data, Random) else loaded == data


def test_a_worlds_data_is_poured_into_the_object_that_the_sprites_refer_to():
    world = World(Banner("onward"))
    world.spawn(GRUNT, Grunt(world.data))
    loaded = load_world(text := dump_world(world), [GRUNT], into=(banner := Banner("")))
    assert loaded.data is banner is loaded[0].data.target and banner.motto == "onward"
    with pytest.raises(SaveError, match="a Banner; pass one as into="):
        load_world(text, [GRUNT])


def test_a_load_that_fails_leaves_into_as_it_was():
    world, game = World(Game(), keep="fallen"), Game()
    world.data.fallen.append(1)
    world.spawn(GRUNT, Grunt())
    with pytest.raises(SaveError, match="hp"):
        load_world(dump_world(world).replace('"hp": 5', '"hp": "x"'), [GRUNT], into=game)
    assert game.fallen == []


@pytest.mark.parametrize("in_a_world", [False, True])
@pytest.mark.parametrize(
    ("hp", "new_words", "state"), [(5, (1,), "alive"), (5, (1, 5), "dead"), (1, (1,), "alive")]
)
def test_always_rows_get_a_turn_after_loading_only_if_more_of_them_pass(
    in_a_world, hp, new_words, state
):
    def build(words):
        rows = [Row(always(), "alive", "dead", conditions=lambda grunt: grunt.hp in words)]
        return Machine(Table(["alive", "dead"], rows), Grunt, keep="hp")

    world, old, new = World(), build((1,)), build(new_words)
    actor = world.spawn(old, Grunt())
    actor.data.hp = hp  # with no step, so the row has not fired
    if in_a_world:
        world = load_world(dump_world(world), [new])
    else:
        (world := World()).resume(new, load_snapshot(new, dump_snapshot(old, actor.snapshot())))
    world.tick(0.1)
    assert world[0].state == state


def test_a_save_of_the_ghosts_in_world_format_1_loads(tmp_path):
    from fsm_games_examples.ghosts.game import Game

    game = Game(0, ROOT / "tests/fixtures/v1-ghosts.json")
    game.load()
    assert game.news.startswith("Loaded") and game.player.score == 30
    assert all(each.data.prey is game.player for each in list(game.world)[1:])


@dataclass(eq=False)
class Item:
    name: str
    runes: list[int] = field(default_factory=list)


class Pack:
    counts: dict[Item, list[int]]
    spares: set[Item]
    held: list[Item]
    lists: list[list[int]]


PACK = Machine(Table(["a"], [], name="pack"), Pack, keep=("counts", "spares", "held", "lists"))


@given(st.integers(0, 2**32))
def test_a_reference_to_a_key_a_value_or_a_member_loads_as_that_one(seed):
    luck, pack = Random(seed), Pack()
    items = [Item(luck.choice("ab")) for _ in range(8)]  # many are written alike
    pack.counts, pack.spares = {item: [] for item in items[:5]}, set(items[3:])
    pack.held = luck.choices(items, k=6)
    pack.lists = luck.choices([*pack.counts.values(), *(item.runes for item in items)], k=6)

    def sharing(pack):
        keys = list(pack.counts)
        lists = [id(each) for each in (*pack.counts.values(), *(key.runes for key in keys))]
        held = [(each in keys and keys.index(each) + 1, each in pack.spares) for each in pack.held]
        return held, [id(each) in lists and lists.index(id(each)) + 1 for each in pack.lists]

    text = dump_snapshot(PACK, PACK.start(pack).snapshot())
    assert sharing(load_snapshot(PACK, text).data) == sharing(pack)


def test_an_older_save_with_an_ambiguous_reference_loads_as_it_did_with_a_warning():
    counts = {"$items": [[{"name": "sword"}, []], [{"name": "potion"}, []]]}
    data = {"counts": counts, "spares": [], "held": [{"$same": "data.counts, a key"}], "lists": []}
    save = {
        "format": "fsm_games save",
        "version": 3,
        "table": "pack",
        "states": ["a"],
        "data": data,
    }
    with pytest.warns(UserWarning, match="does not say which"):
        assert load_snapshot(PACK, json.dumps(save)).data.held[0].name == "potion"
