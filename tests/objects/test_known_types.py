"""Each row of the manual's table of types, on the real library, and each refusal's advice."""

import array
import gc
import io
import queue
import threading
import types
import weakref
from dataclasses import dataclass

import numpy
import pydantic
import pygame
import pytest
import transitions

from fsm_games import Machine, Row, Table, TableError, World, dump_snapshot, record
from fsm_games._core.keep import parts


class Holder:
    def __init__(self, part=None, change=None):
        self.part, self.change = part, change

    def act(self):
        self.change(self.part)


def machine(kind=Holder, update="act", **options):
    return Machine(Table(["on"], [Row("go", "on", None, update=update)]), kind, **options)


def undone(actor):
    before = actor.snapshot()
    actor.send("go")
    actor.restore(before)
    return actor.data


def a_queue(kind):
    (turns := kind()).put(1), turns.put(2)
    return turns


@pytest.mark.parametrize(
    ("make", "change", "look"),
    [
        (lambda: pygame.Rect(1, 2, 3, 4), lambda it: it.move_ip(1, 1), tuple),
        (lambda: pygame.Vector3(1, 2, 3), lambda it: it.scale_to_length(9), tuple),
        (lambda: pygame.Color("red"), lambda it: it.update("blue"), tuple),
        (lambda: pygame.Mask((3, 3), fill=True), pygame.Mask.clear, pygame.Mask.count),
        (lambda: array.array("i", [1]), lambda it: it.append(2), list),
        (lambda: numpy.zeros((2, 2))[0], lambda it: it.fill(7), numpy.ndarray.tolist),
        (lambda: numpy.array([[1], None], object), lambda it: it[0].append(2), repr),
        (numpy.random.default_rng, lambda it: it.random(), lambda it: it.bit_generator.state),
        (numpy.random.RandomState, lambda it: it.randn(), lambda it: it.get_state()[2:]),
        (
            lambda: io.StringIO("ab"),
            lambda it: it.write("xyz"),
            lambda it: (it.getvalue(), it.tell()),
        ),
        (lambda: a_queue(queue.PriorityQueue), lambda it: it.get(), lambda it: list(it.queue)),
        (lambda: a_queue(queue.LifoQueue), lambda it: it.get(), lambda it: list(it.queue)),
    ],
)
def test_a_holder_of_numbers_is_refilled_in_place_and_copied_for_a_what_if(make, change, look):
    rules = machine()
    actor = rules.start(Holder(value := make(), change))
    before, foreseen = look(value), rules.step(actor.snapshot(), "go")
    assert look(value) == before != look(foreseen.data.part)
    assert undone(actor).part is value and look(value) == before
    actor.send("go")
    assert actor.snapshot() == foreseen


def test_a_view_is_rewound_with_its_array_and_never_copied_apart_from_it():
    grid = numpy.zeros((2, 2), int)
    actor = machine().start(Holder([grid, grid[0]], lambda it: it[1].fill(5)))
    assert undone(actor).part[0] is grid and not grid.any()
    with pytest.raises(TypeError, match=r"Holder.part\[1\] is a view.*index that array"):
        _ = actor.snapshot().data


@pytest.mark.parametrize("kind", ["Group", "GroupSingle", "LayeredUpdates"])
@pytest.mark.parametrize("look", [lambda m, s: s.data, lambda m, s: repr(s), Machine.resume])
def test_reading_a_snapshot_leaves_a_live_group_alone(kind, look):
    rules = machine()
    ship = rules.start(Holder(getattr(pygame.sprite, kind)(), pygame.sprite.Sprite))
    ship.send("go")
    old, first = ship.snapshot(), ship.data.part.sprites()
    ship.send("go")
    bullets = ship.data.part.sprites()
    look(rules, old)
    assert ship.data.part.sprites() == bullets
    ship.restore(old)
    assert ship.data.part.sprites() == first and not bullets[-1].alive()


class Ball(pygame.Rect):
    def act(self):
        self.x += 2
        self.__class__ = Burst


class Burst(Ball):
    pass


def test_data_that_is_a_rect_stays_the_same_object_and_gets_its_class_back():
    ball = Ball(0, 0, 4, 4)
    assert undone(machine(Ball).start(ball)) is ball and (type(ball), ball.x) == (Ball, 0)


class Brick(pygame.Surface):
    def __init__(self):
        super().__init__((2, 2))
        self.hp = 3


class Gun(transitions.Machine):
    def __init__(self):
        super().__init__(states=["loaded", "fired"], initial="loaded")
        self.ammo = 6


def test_what_a_subclass_adds_to_a_resource_is_rewound_and_never_shared_with_a_copy():
    def shoot(it):
        it[1].to_fired()
        it[0].hp, it[1].ammo = 2, 5

    brick, gun = undone(actor := machine().start(Holder([Brick(), Gun()], shoot))).part
    assert (brick.hp, gun.ammo, gun.state) == (3, 6, "loaded")
    with pytest.raises(TypeError, match=r"Holder.part\[0\] adds attributes to a Surface"):
        _ = actor.snapshot().data


def test_a_librarys_client_is_left_alone_and_its_plain_object_is_refilled():
    chess, markdown = pytest.importorskip("chess"), pytest.importorskip("markdown_it")
    board = undone(machine().start(Holder(chess.Board(), lambda it: it.push_san("e4")))).part
    assert board == chess.Board() and not board.move_stack
    client = markdown.MarkdownIt()  # any installed library will do
    vars(client).update(lock=threading.Lock(), calls=[])
    assert undone(machine().start(Holder(client, lambda it: it.calls.append(1)))).part.calls


def test_an_unknown_type_is_refused_and_each_way_out_works():
    ctypes = pytest.importorskip("ctypes")

    class Boat:
        x = property(lambda self: self.node.value, lambda self, x: setattr(self.node, "value", x))

        def __init__(self):
            self.node, self.hp = ctypes.c_int(0), 5

        def act(self):
            self.x, self.hp = 1, 4

    with pytest.raises(TypeError, match=r"Boat.node is a c_int.*ignore=\['node'\].*keep=.*codecs"):
        machine(Boat).start(Boat()).snapshot()
    codec = {ctypes.c_int: (lambda node: node.value, ctypes.c_int)}
    for options, x in [({"ignore": "node"}, 1), ({"keep": ["x", "hp"]}, 0), ({"codecs": codec}, 0)]:
        boat = undone(machine(Boat, **options).start(Boat()))
        assert (boat.x, boat.hp) == (x, 5)
    rules, boat = machine(Boat, ignore="node"), Boat()
    with pytest.raises(ValueError, match="a live c_int, Boat.node"):
        rules.step(rules.initial(boat), "go")
    assert boat.x == 0


def test_a_physics_body_is_rewound_with_its_space_or_not_at_all():
    pymunk = pytest.importorskip("pymunk")
    (space := pymunk.Space()).add(body := pymunk.Body(1, 1))
    with pytest.raises(TypeError, match="Holder.part is a Body whose Space is outside the data"):
        machine().start(Holder(body)).snapshot()
    space.gravity = 0, -10
    fall = machine().start(Holder([body, space], lambda it: (it[1].step(1), it[1].step(1))))
    body, space = undone(fall).part
    assert body in space.bodies and body.position.y == 0


def test_a_django_model_is_a_row():
    django = pytest.importorskip("django")
    from django.conf import settings
    from django.db import models

    settings.configure()
    django.setup()

    class Order(models.Model):
        total = models.IntegerField(default=0)

        class Meta:
            app_label = "shop"

    with pytest.raises(TypeError, match="database row.*keep="):
        machine(Order, "total += 5").start(Order()).snapshot()
    actor = machine(Order, "total += 5", keep="total").start(order := Order())
    before, order.pk = actor.snapshot(), 7
    actor.send("go"), actor.restore(before)
    assert (order.pk, order.total, before.data.total) == (7, 0, 0)


def test_a_what_if_never_shares_a_rows_json_column():
    from sqlalchemy import JSON
    from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

    class Base(DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: Mapped[int] = mapped_column(primary_key=True)
        items: Mapped[list] = mapped_column(JSON)

    rules = machine(Order, lambda order: order.items.append("axe"), keep="id")
    with pytest.raises(TypeError, match="would share its 'items'"):
        rules.step(rules.start(order := Order(id=1, items=[])).snapshot(), "go")
    assert order.items == []


def test_a_what_if_takes_nothing_from_a_live_queue():
    rules, inbox = machine(), a_queue(queue.Queue)
    with pytest.raises(ValueError, match="a live Queue, Holder.part"):
        rules.step(rules.initial(Holder(inbox, lambda it: it.get())), "go")
    assert inbox.qsize() == 2


class Closing:
    hp = 1

    def __del__(self):
        pass


@pytest.mark.parametrize("make", [Closing, lambda: weakref.WeakKeyDictionary({Holder: 1})])
def test_a_copy_that_would_be_wrong_is_refused_where_undo_works(make):
    actor = machine().start(Holder(make(), lambda it: setattr(it, "hp", 0)))
    assert getattr(undone(actor).part, "hp", 1) == 1
    with pytest.raises(TypeError, match=r"Holder.part .*ignore=\['part'\]"):
        _ = actor.snapshot().data


def test_a_copys_views_and_closures_lead_to_the_copy():
    def counter():
        count = 0

        def add():
            nonlocal count
            count += 1
            return count

        return add

    holder = Holder(stock := {"axe": 1})
    holder.views = stock.values(), types.MappingProxyType(stock), ("next", counter())
    new = machine().start(holder).snapshot().data
    new.part["axe"] = 2
    assert ([*new.views[0]], new.views[1]["axe"], new.views[2][1]()) == ([2], 2, 1)
    assert (stock, holder.views[2][1]()) == ({"axe": 1}, 1)


@pytest.mark.parametrize("collects", [False, True])
def test_a_start_that_is_resumed_again_gives_a_new_object(collects):
    rules = machine()
    start, objects = rules.initial(Holder([], lambda it: it.append(1))), []
    for moves in (1, 2, 3):
        actor = rules.resume(start)
        [actor.send("go") for _ in range(moves)]
        objects.append(actor.data)
        del actor
        assert not collects or gc.collect() >= 0
    assert [len(each.part) for each in objects] == [1, 2, 3]


@pytest.mark.parametrize("in_a_world", [False, True])
def test_ctrl_c_in_a_restore_leaves_it_whole(in_a_world, monkeypatch):
    holder = Holder({"a": 1}, dict.clear)
    actor = World().spawn(machine(), holder) if in_a_world else machine().start(holder)
    subject, write, strikes = actor.world or actor, parts.Keyed.write, [KeyboardInterrupt]
    before = subject.snapshot()
    actor.send("go")

    def interrupted(*arguments):
        if strikes:
            raise strikes.pop()
        write(*arguments)

    monkeypatch.setattr(parts.Keyed, "write", interrupted)
    with pytest.raises(KeyboardInterrupt):
        subject.restore(before)
    assert holder.part == {"a": 1}


@dataclass
class Login:
    tries: int = 0
    token: object = "hunter2"


@dataclass
class Guest:
    login: Login
    password: str = "hunter2"

    def act(self):
        self.login.tries += 1
        self.login.token = self.password = "hunter2!"


def test_what_is_ignored_at_any_depth_is_neither_rewound_nor_written(tmp_path):
    rules = machine(Guest, ignore=["password", "Login.token"])
    actor = rules.start(Guest(Login()))
    with record(actor, tmp_path / "run.jsonl"):
        assert undone(actor) == Guest(Login(0, "hunter2!"), "hunter2!")
    written = (tmp_path / "run.jsonl").read_text() + dump_snapshot(rules, actor.snapshot())
    assert "tries" in written and "hunter2" not in written
    for path in ("login.token", "Guest.login.token"):
        with pytest.raises(TableError, match="is a path.*'Timer.token'"):
            machine(Guest, ignore=path)


def test_a_copy_of_an_attached_pydantic_model_does_not_move_the_original():
    class Box(pydantic.BaseModel):
        state: str = "shut"

    Machine(Table(["shut", "open"], [["pull", "shut", "open"]]), Box).attach(box := Box())
    with pytest.raises(TypeError, match="copy of an attached object"):
        box.model_copy().pull()
    (deep := box.model_copy(deep=True)).pull()
    assert (box.state, deep.state) == ("shut", "open")
