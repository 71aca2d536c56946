"""What is saved comes back the same in type and behaviour, or is refused when saving."""

import enum
import math
import pickle
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field, make_dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypedDict, TypeVar, Union
from uuid import UUID

import attrs
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fsm_games import Machine, Row, SaveError, State, Table, dump_snapshot, load_snapshot

Way = enum.Enum("Way", {"NORTH": (0, 1), "SOUTH": (0, -1)})
Colour = enum.Enum("Colour", "RED BLUE")
Word = enum.StrEnum("Word", "yes no")
Flags = enum.Flag("Flags", "A B")
T = TypeVar("T")


class Point(NamedTuple):
    x: int
    y: int = 0


class Stats(TypedDict):
    at: tuple[int, int]


@dataclass
class Box(Generic[T]):
    item: T


@dataclass
class Tree:
    children: "list[Tree]"


@dataclass
class Cat:
    lives: int


@dataclass
class Dog:
    lives: int


@dataclass
class Puppy(Dog): ...


@dataclass
class Orc:
    hp: int

    def __post_init__(self):
        self.max_hp = self.hp


@dataclass
class Doubling:
    hp: int
    bag: list[str]
    seed: InitVar[int] = 0
    turns: int = field(init=False, default=0)

    def __post_init__(self, seed):
        self.hp *= 2
        self.bag.append("torch")

    @cached_property
    def title(self):
        return "Sir"


@dataclass(eq=False)
class Ghost:
    hp: int


class Model(pydantic.BaseModel):
    born: date


class Vector:
    def __init__(self, xy):
        self.x, self.y = xy

    def __iter__(self):
        return iter((self.x, self.y))


def through_a_save(annotation, value, **options):
    holder = make_dataclass("Holder", [("it", annotation)])
    machine = Machine(Table(["a"], []), holder, **options)
    text = dump_snapshot(machine, machine.initial(holder(value)))
    try:
        return load_snapshot(machine, text.encode()).data.it
    except SaveError as error:
        raise AssertionError("it was written, and cannot be loaded") from error


def described(value):
    """All that can be told of a value, written without the library's own comparison."""
    if isinstance(value, random.Random):
        return value.getstate()
    if isinstance(value, dict):
        inside = [getattr(value, "default_factory", None), *map(described, value.items())]
    elif isinstance(value, set | frozenset):
        inside = sorted(map(repr, map(described, value)))
    elif isinstance(value, list | tuple | deque):
        inside = [getattr(value, "maxlen", None), *map(described, value)]
    elif hasattr(value, "__dataclass_fields__"):
        inside = sorted((name, described(each)) for name, each in vars(value).items())
    else:
        inside = repr(value)
    return type(value), inside


def changed(value, **attributes):
    vars(value).update(attributes)
    return value


SAVED = [
    (dict[tuple[int, int], str], {(1, 2): "x"}), (dict[Colour, int], {Colour.RED: 1}),
    (dict[Way, Way], {Way.NORTH: Way.SOUTH}), (dict[str, int], {"$same": 1, "$items": 2}),
    (Literal["a", 1, True, Colour.BLUE], True), (Literal[Way.NORTH], Way.NORTH),
    (Fraction, 0), (Fraction, Fraction(1, 3)), (float, 0), (float, math.nan), (float, -math.inf),
    (deque[int], deque([1, 2], maxlen=2)), (Counter[str], Counter("aab")),
    (random.Random, random.Random(5)),
    (defaultdict[str, list[int]], defaultdict(list, a=[1])),
    (defaultdict[str, Cat], defaultdict(Cat)),
    (OrderedDict[str, int], OrderedDict(b=1, a=2)), (Point, Point(1, 2)), (Stats, {"at": (1, 2)}),
    (Box[Point], Box(Point(1))), (Tree, Tree([Tree([])])), (Cat | Dog, Dog(1)),
    (Dog | Puppy, Puppy(1)), (list[Dog], [Puppy(1)]), (Cat | Dog | None, Puppy(1)),
    (datetime, datetime(2020, 10, 25, 1, 30, fold=1)), (time, time(1, 30, fold=1)),
    (str | Word, Word.yes), (str | Word, "yes"), (Flags, Flags.A | Flags.B),
    (Sequence[int], (1, 2)),
    (Orc, Orc(3)), (Doubling, changed(Doubling(2, [], 7), turns=4)), (Ghost, Ghost(3)),
    (str, "\ud800"),
    (Model, Model(born=date(2000, 1, 1))), (datetime, datetime(2020, 1, 1, tzinfo=UTC)),
    (timedelta, timedelta(seconds=1.5)), (Decimal, Decimal("0.10")), (bytes, b"\xff"),
    (UUID, UUID(int=5)),
    (Path, Path("a/b")), (Annotated[int, pydantic.Field(ge=0)], 3), (Any, {1: [None]}),
]  # fmt: skip


@pytest.mark.parametrize(("annotation", "value"), SAVED)
def test_ordinary_game_data_comes_back_the_same(annotation, value):
    assert described(through_a_save(annotation, value)) == described(value)


@pytest.mark.parametrize(
    ("annotation", "value", "cause"),
    [
        (list[Dog], [Cat(1)], "data.it.0: it is a Cat, and its annotation says Dog"),
        (defaultdict[str, int], defaultdict(lambda: 5), "factory"),
        (random.Random, random.SystemRandom(), "SystemRandom"),
    ],
)
def test_what_would_come_back_different_is_refused_with_its_path_and_advice(
    annotation, value, cause
):
    with pytest.raises(SaveError, match=cause):
        through_a_save(annotation, value)


@pytest.mark.parametrize(
    ("annotation", "value"), [(tuple[int, int], Point(1, 2)), (dict, Counter())]
)
def test_a_subclass_of_an_annotated_container_comes_back_as_itself(annotation, value):
    assert described(through_a_save(annotation, value)) == described(value)


@attrs.define
class Sword:
    edge: Fraction = attrs.field(validator=attrs.validators.ge(0))
    _runes: list[Point] = attrs.Factory(list)


def test_an_attrs_class_saves_as_a_dataclass_does():
    sword = Sword(Fraction(1, 3), [Point(1)])
    assert through_a_save(Sword, sword) == sword
    machine = Machine(Table(["a"], []), Sword)
    text = dump_snapshot(machine, machine.initial(sword))
    assert load_snapshot(machine, text, migrate=lambda _: {"edge": 2}).data == Sword(2)
    with pytest.raises(SaveError, match="'edge' must be >= 0"):
        load_snapshot(machine, text, migrate=lambda _: {"edge": -1})


@dataclass
class Say:
    next: "Say | Give | None"
    what: str
    built = 0

    def __post_init__(self):
        Say.built += 1


@dataclass
class Give:
    next: "Say | Give | None"
    what: int


def test_a_chain_of_unions_loads_with_no_post_init():
    chain = None
    for number in range(30):
        chain = Give(Say(chain, "hi"), number)
    Say.built = 0
    assert through_a_save(Say | Give, chain) == chain and Say.built == 0


def test_a_cached_property_is_no_difference():
    knight = Doubling(1, [])
    assert knight.title and through_a_save(Doubling, knight) == knight


def test_what_was_shared_stays_shared():
    cat, luck = Cat(9), random.Random(1)
    party, leader, dice = through_a_save(
        tuple[list[Cat], Cat | Dog, dict[int, random.Random]],
        ([Cat(9), cat], cat, {1: luck, 2: luck}),
    )
    assert leader is party[1] is not party[0] and dice[1] is dice[2] is not luck


@pytest.mark.parametrize("annotation", [Vector, Any, Vector | None, int | list[int] | Vector])
def test_a_codec_serves_wherever_its_class_turns_up(annotation):
    back = through_a_save(annotation, Vector((1, 2)), codecs={Vector: (list, Vector)})
    assert (type(back), *back) == (Vector, 1, 2)


def test_a_codec_that_loses_something_is_caught():
    with pytest.raises(SaveError, match="through its codec"):
        through_a_save(Vector, Vector((1, 2)), codecs={Vector: (list, lambda xy: Vector(xy[::-1]))})


def test_a_held_member_of_a_str_enum_is_not_turned_into_text():
    def held(annotation):
        def take(_, word): ...

        take.__annotations__["word"] = annotation
        machine = Machine(
            Table([State("a", defer="say"), "b"], [Row("say", "b", None, after=take)])
        )
        snapshot = machine.step(machine.initial(), "say", Word.yes)
        return load_snapshot(machine, dump_snapshot(machine, snapshot))._memory.held[0][1]

    assert held(Word) is held(str) is Word.yes
    with pytest.raises(SaveError, match="payload of 'say'.*a Word.*says int"):
        held(int)


KEYS = [
    (int, [0, 7, True]), (str, ["", "1", "yes", "$x"]), (float, [0, 0.5, -0.0]),
    (Fraction, [0, Fraction(1, 2)]),
    (Colour, list(Colour)), (Way, list(Way)), (Word, list(Word)), (Point, [Point(1, 2)]),
    (tuple[int, int], [(1, 2)]), (type(None), [None]), (Literal[1, "1"], [1, "1"]),
]  # fmt: skip


def random_type(luck, depth):
    """An annotation, and a function that makes values for it."""
    if not depth:
        annotation, values = luck.choice(
            [*KEYS, (Cat, [Cat(1)]), (Dog, [Dog(1)]), (Any, [1, "x", [2]])]
        )
        return annotation, lambda: pickle.loads(pickle.dumps(luck.choice(values)))
    (one, make), (other, make_other) = (random_type(luck, luck.randrange(depth)) for _ in "ab")
    key, keys = luck.choice(KEYS)
    record = make_dataclass(
        "Record", [("one", one), ("other", other, field(init=False, default=None))]
    )

    def some():
        return [make() for _ in range(luck.randrange(3))]

    def pairs():
        return {luck.choice(keys): each for each in some()}

    return luck.choice(
        [
            (list[one], some),
            (tuple[one, ...], lambda: tuple(some())),
            (tuple[one, other], lambda: (make(), make_other())),
            (deque[one], lambda: deque(some(), luck.choice([None, 2]))),
            (frozenset[key], lambda: frozenset(pairs())),
            (dict[key, one], pairs),
            (defaultdict[key, one], lambda: defaultdict(luck.choice([int, list, None]), pairs())),
            (Union[one, other], lambda: luck.choice([make, make_other])()),  # noqa: UP007
            (record, lambda: changed(record(make()), other=make_other())),
        ]
    )


@settings(max_examples=400)
@given(st.integers(0, 2**32))
def test_a_value_of_a_random_type_comes_back_the_same_and_under_another_may_be_refused(seed):
    luck = random.Random(seed)
    annotation, make = random_type(luck, 3)
    assert described(through_a_save(annotation, value := make())) == described(value)
    try:
        back = through_a_save(annotation, value := random_type(luck, 2)[1]())
    except SaveError as error:
        assert "data.it" in str(error)
    else:
        assert described(back) == described(value)


@pytest.mark.parametrize(
    "value", [changed(Orc(10), hp=3), changed(Cat(1), name="Tom"), Vector((1, 2))]
)
def test_an_ordinary_object_comes_back_with_every_attribute(value):
    loaded = through_a_save(type(value), value)
    assert (type(loaded), vars(loaded)) == (type(value), vars(value))


def test_an_object_may_lead_back_to_itself():
    (tree := Tree([])).children.append(tree)
    loaded = through_a_save(Tree, tree)
    assert loaded.children[0] is loaded
