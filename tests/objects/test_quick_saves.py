"""Quick save and quick load, of a pygame game as people write it."""

import json

import pytest

from fsm_games import (
    Machine,
    Row,
    SaveError,
    State,
    Table,
    World,
    check_rewind,
    dump_world,
    load_world,
    record,
)

pygame = pytest.importorskip("pygame")


class Level:
    def __init__(self):
        self.screen, self.score = pygame.Surface((9, 9)), 0
        self.sprites = pygame.sprite.LayeredUpdates(default_layer=3)
        self.world = World(self)


class Archer(pygame.sprite.Sprite):
    def __init__(self, level, x, owner=None):
        super().__init__(level.sprites)
        self.level, self.owner, self.pos = level, owner, pygame.Vector2(x, 0)
        self.rect, self.tint, self.path = pygame.Rect(x, 0, 2, 2), pygame.Color("red"), [(x, 0)]
        self.dress()
        self.fsm = level.world.spawn(ARCHER, self)

    def dress(self):
        self.image = pygame.Surface((2, 2))

    def walk(self, dt):
        self.pos.x += dt

    def fall(self):
        self.level.score += 1
        self.kill()


class Captain(Archer):
    pass


ARCHER = Machine(
    Table(
        [State("walking", on_tick="walk"), State("dead", final=True)],
        [Row("hit", "walking", "dead", after="fall")],
        name="archer",
    ),
    Archer,
)


def load(text, level, **options):
    return load_world(text, [ARCHER], into=level.world, **{"on_load": Archer.dress} | options)


def test_a_load_keeps_those_who_stayed_brings_back_the_dead_and_clears_the_new():
    level = Level()
    stays, dies, heard = Archer(level, 1), Captain(level, 2), []
    level.world.listen(heard.append)
    text, group = dump_world(level.world), level.sprites
    level.world.tick(1), dies.fsm.send("hit"), Archer(level, 3)
    assert load(text, level) is level.world and level.sprites is group
    first, second = group.sprites()
    assert (first, type(second), second.pos.x, level.score) == (stays, Captain, 2, 0)
    assert (second.path, second.tint, group.get_layer_of_sprite(second)) == (
        [(2, 0)],
        stays.tint,
        3,
    )
    assert second.fsm.send("hit") and (level.score, len(level.world)) == (1, 1)
    assert heard[-1].actor is second.fsm


def test_what_a_save_leaves_out_must_be_given_by_on_load():
    Archer(level := Level(), 1)
    with pytest.raises(SaveError, match="image.*on_load"):
        load(dump_world(level.world), Level(), on_load=None)


def test_a_constructor_that_spawns_leaves_one_actor_with_the_right_handle():
    Archer(level := Level(), 1)
    other = Level()
    load(dump_world(level.world), other, on_load=None, make=lambda _, kind: kind(other, 0))
    [actor] = other.world
    assert actor.data.fsm is actor and other.sprites.sprites() == [actor.data]


def test_a_handle_that_is_not_kept_drives_the_loaded_actor():
    class Imp:
        def __init__(self):
            self.hp, self.fsm = 3, world.spawn(machine, self)

    machine, world = Machine(Table(["a", "b"], [["go", "a", "b"]]), Imp, keep=["hp"]), World()
    Imp().fsm.send("go")
    [actor] = load_world(dump_world(world), [machine])
    assert actor.data.fsm is actor and (actor.state, len(world)) == ("b", 1)


def test_the_handle_of_an_actor_that_has_left_does_not_stop_a_save():
    owner = Archer(level := Level(), 1)
    Archer(level, 2, owner), owner.fsm.send("hit")
    [arrow] = load(dump_world(level.world), Level())
    assert arrow.data.owner.fsm.done and not arrow.data.owner.alive()


def without_a_part(text):
    saved = json.loads(text)
    del saved["actors"][1]["data"]["path"]
    return json.dumps(saved)


@pytest.mark.parametrize(
    ("spoil", "on_load"),
    [
        (lambda text: text[:-40], Archer.dress),
        (lambda text: text.replace(":Captain", ":Popen"), Archer.dress),
        (without_a_part, Archer.dress),
        (str, lambda sprite: sprite.kill() or 1 / 0),
    ],
)
def test_a_load_that_fails_changes_nothing(spoil, on_load):
    level = Level()
    one, other = Archer(level, 1), Captain(level, 2)
    text = dump_world(level.world)
    level.world.tick(1), other.fsm.send("hit")
    with pytest.raises((SaveError, ZeroDivisionError)):
        load(spoil(text), level, on_load=on_load)
    assert (level.sprites.sprites(), one.pos.x, level.score) == ([one], 2, 1)
    assert list(level.world) == [one.fsm] and level.world.time == 1


def test_check_rewind_needs_no_word_about_resources():
    level = Level()
    Archer(level, 1), Archer(level, 2)
    check_rewind(level.world, lambda world: (world.tick(1), world[1].send("hit")))
    assert len(level.sprites) == 2


def test_a_recording_that_could_not_be_replayed_is_refused_at_its_start(tmp_path):
    archer = Archer(level := Level(), 1)
    with pytest.raises(SaveError, match="no replay could follow"):
        record(archer.fsm, tmp_path / "run.jsonl")
    with pytest.raises(TypeError, match="one Actor, not a World"):
        record(level.world, tmp_path / "run.jsonl")


class Computed(pygame.sprite.Sprite):
    image = pygame.Surface((2, 2))

    def __init__(self):
        super().__init__()
        self.x = 1

    @property
    def rect(self):
        return pygame.Rect(self.x, 0, 2, 2)


class Settable(Computed):
    @Computed.rect.setter
    def rect(self, rect):
        self.x = rect.x


@pytest.mark.parametrize("kind", [Computed, Settable])
@pytest.mark.parametrize("is_in_place", [True, False])
def test_a_sprite_with_its_own_rect_and_its_classs_image_loads(kind, is_in_place):
    machine, world = Machine(Table(["still"], []), Computed), World()
    sprite = world.spawn(machine, kind()).data
    sprite.x = 5
    text = dump_world(world)
    sprite.x = 9
    [actor] = load_world(text, [machine], into=world if is_in_place else None)
    assert (actor.data.rect.x, actor.data.image) == (5, Computed.image)
