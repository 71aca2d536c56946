"""One world of sprites, with its rewind, its save and its reload. No window and no keys."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from fsm_games import Machine, World, WorldSnapshot, dump_world, load_table, load_world

from ..session import write_safely
from . import maze
from .sprites import Ghost, Player, Walker
from .table import FLOW_TABLE, GHOST_FILE, PLAYER_TABLE

FRAME = 1 / 60
FRAMES_OF_REWIND = 600
REACH = 0.6  # in tiles

Sprite = TypeVar("Sprite", bound=Walker)

PLAYER = Machine(PLAYER_TABLE, Player)


def ghost_machine(table_file: Path) -> Machine[Ghost]:
    return Machine(load_table(table_file), Ghost)


class Game:
    def __init__(self, seed: int, save_file: Path, table_file: Path = GHOST_FILE) -> None:
        self.seed, self.save_file, self.table_file = seed, save_file, table_file
        self.ghost = ghost_machine(table_file)
        self.world = World()
        self.past: deque[WorldSnapshot] = deque(maxlen=FRAMES_OF_REWIND)
        self.news = ""  # for the screen
        self._edition = self._read_edition()
        self.first_level()

    @property
    def player(self) -> Player:
        return next(actor.data for actor in self.world if isinstance(actor.data, Player))

    def first_level(self) -> None:
        self._set_up(Player())

    def next_level(self) -> None:
        self._set_up(Player(self.player.level + 1, self.player.score))

    def _set_up(self, player: Player) -> None:
        self._put(0, PLAYER, player)
        for number in range(4):
            self._put(1 + number, self.ghost, Ghost(number, self.player, self.seed))

    def _put(self, place: int, machine: Machine[Sprite], sprite: Sprite) -> None:
        """An actor that is in this place already starts again, so that a page can follow it on."""
        earlier = list(self.world)[place : place + 1]
        fresh = self.world.spawn(machine, sprite)
        for actor in earlier:
            actor.restore(fresh.snapshot())
            self.world.remove(fresh)

    def steer(self, way: maze.Tile) -> None:
        self.player.wanted = way

    def advance(self, dt: float) -> None:
        self.past.append(self.world.snapshot())
        player, dots = self.player, self.player.dots
        with self._telling():  # an edited table may fail only once it runs
            self.world.tick(dt)
            if (dots - player.dots) & maze.PELLETS:
                self.world.broadcast("pellet")
            for actor in self.world:
                distance = actor.data.position.distance_to(player.position)
                if actor.data is not player and distance < REACH:
                    actor.send("touch")

    def step_back(self) -> None:
        self.world.restore(self.past.pop())

    def save(self) -> None:
        with self._telling(f"Saved to {self.save_file}"):
            write_safely(self.save_file, dump_world(self.world))

    def load(self) -> None:
        with self._telling(f"Loaded {self.save_file}"):
            text = self.save_file.read_bytes()
            load_world(text, [PLAYER, self.ghost], into=self.world, on_load=Walker.make_image)
            self.past.clear()

    def reload_if_edited(self) -> None:
        if (edition := self._read_edition()) == self._edition:
            return
        self._edition = edition
        with self._telling(f"Reloaded {self.table_file.name}"):
            edited = ghost_machine(self.table_file)
            self.world.swap(self.ghost, edited)
            self.ghost = edited
            self.past.clear()  # a rewind would bring the old table back

    def _read_edition(self) -> list[int] | None:
        try:
            return [each.stat().st_mtime_ns for each in self.table_file.parent.glob("*.yaml")]
        except OSError:  # an editor is halfway through saving
            return None

    @contextmanager
    def _telling(self, success: str | None = None) -> Iterator[None]:
        try:
            yield
            self.news = success or self.news
        except Exception as error:
            self.news = "\n".join([str(error), *getattr(error, "__notes__", ())])


FLOW = Machine(FLOW_TABLE, Game)
