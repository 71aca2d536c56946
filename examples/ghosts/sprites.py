"""Ordinary sprites. All that they have is rewound and saved, but for their pictures."""

import math
from collections.abc import Callable
from random import Random

import pygame

from . import maze
from .maze import Tile

SIZE = 36  # of a tile, in pixels; speeds are in tiles a second
COLOURS = ("#ff5d5d", "#ff9ee0", "#5de0e6", "#ffb052")
SCARED, NO_BODY = "#3f55ff", "#00000000"
WAVES = {1: (7, 20, 7, 20, 5, 20, 5), 2: (7, 20, 7, 20, 5), 3: (5, 20, 5)}  # seconds, by level


class Walker(pygame.sprite.Sprite):
    image: pygame.Surface
    tile: Tile
    heading: Tile

    def __init__(self, tile: Tile, speed: float) -> None:
        super().__init__()
        self.tile, self.heading, self.speed = tile, maze.STILL, speed
        self.progress = 0.0  # of the way to the next tile
        self.make_image()

    def make_image(self) -> None:
        self.image = pygame.Surface((SIZE, SIZE), pygame.SRCALPHA)

    @property
    def position(self) -> pygame.Vector2:
        return pygame.Vector2(self.tile) + pygame.Vector2(self.heading) * self.progress

    def walk(self, dt: float, choose_heading: Callable[[], Tile]) -> None:
        self.progress += self.speed * dt
        if self.progress >= 1 or self.heading == maze.STILL:
            self.tile, self.progress = maze.beside(self.tile, self.heading), self.progress % 1
            self.heading = choose_heading()

    def blank_image(self) -> pygame.Surface:
        self.image.fill(NO_BODY)
        return self.image


class Player(Walker):
    wanted: Tile
    dots: frozenset[Tile]  # those that are left

    def __init__(self, level: int = 1, score: int = 0) -> None:
        super().__init__(maze.START, speed=6)
        self.level, self.score, self.is_caught = level, score, False
        self.wanted, self.dots = maze.STILL, maze.DOTS

    def roam(self, dt: float) -> None:
        ways = (self.wanted, self.heading)
        self.walk(dt, lambda: next((w for w in ways if w in maze.ways_from(self.tile)), maze.STILL))

    def is_on_a_dot(self) -> bool:
        return self.tile in self.dots

    def eat(self) -> None:
        self.dots -= {self.tile}
        self.score += 10

    def update(self) -> None:
        image, centre = self.blank_image(), pygame.Vector2(SIZE / 2)
        pygame.draw.circle(image, "#8dff9e", centre, SIZE * 0.38)
        pygame.draw.circle(image, "#10131f", centre + pygame.Vector2(self.heading) * 6, 4)


class Ghost(Walker):
    luck: Random

    def __init__(self, number: int, prey: Player, seed: int) -> None:
        super().__init__(maze.HOME, speed=0)
        self.number, self.prey, self.wave = number, prey, 0
        self.luck = Random(f"{seed}/{number}")

    @property
    def wave_time(self) -> int | None:
        waves = WAVES[min(self.prey.level, max(WAVES))]
        return waves[self.wave] if self.wave < len(waves) else None

    @property
    def fright_time(self) -> int:
        return max(2, 8 - self.prey.level)

    def is_home(self) -> bool:
        return self.tile == maze.HOME

    def look_fierce(self) -> None:
        self.colour, self.speed = COLOURS[self.number], 4 + self.prey.level / 4 - self.number / 5

    def look_scared(self) -> None:
        self.colour, self.speed = SCARED, 2.5

    def look_eaten(self) -> None:
        self.colour, self.speed = NO_BODY, 10

    def catch_prey(self) -> None:
        self.prey.is_caught = True

    def reward_prey(self) -> None:
        self.prey.score += 200

    def head_for_corner(self, dt: float) -> None:
        self._head_for(maze.CORNERS[self.number], dt)

    def head_for_prey(self, dt: float) -> None:
        """Each aims a little further ahead of the player than the last."""
        (x, y), (right, down) = self.prey.tile, self.prey.heading
        self._head_for((x + 2 * self.number * right, y + 2 * self.number * down), dt)

    def head_for_home(self, dt: float) -> None:
        def steps_left(way: Tile) -> int:
            return maze.steps_to(maze.HOME)[maze.beside(self.tile, way)]

        self.walk(dt, lambda: min(maze.ways_from(self.tile), key=steps_left))

    def wander(self, dt: float) -> None:
        self.walk(dt, lambda: self.luck.choice(self._ways_onward()))

    def _head_for(self, goal: Tile, dt: float) -> None:
        def distance(way: Tile) -> float:
            return math.dist(maze.beside(self.tile, way), goal)

        self.walk(dt, lambda: min(self._ways_onward(), key=distance))

    def _ways_onward(self) -> list[Tile]:
        back = (-self.heading[0], -self.heading[1])
        return [way for way in maze.ways_from(self.tile) if way != back] or [back]

    def update(self) -> None:
        image = self.blank_image()
        pygame.draw.rect(image, self.colour, (4, 4, SIZE - 8, SIZE - 8), 0, 3, 14, 14)
        for eye in (pygame.Vector2(12, 16), pygame.Vector2(24, 16)):
            pygame.draw.circle(image, "white", eye, 5)
            pygame.draw.circle(image, "#10131f", eye + pygame.Vector2(self.heading) * 2, 2)
