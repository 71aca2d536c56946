"""The hero's window: keys in, and the play and its lit diagram out."""

import pygame

from fsm_games import Actor

from .arena import WIDTH, Arena
from .panel import DiagramPanel
from .rules import FRAME
from .scene import draw_scene

HEIGHT = 640
PANEL_WIDTH = 620
PRESSES = {
    pygame.K_b: "press_b",
    pygame.K_SPACE: "press_b",
    pygame.K_DOWN: "press_down",
    pygame.K_f: "fire",
}
DIRECTIONS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1}


class Window:
    def __init__(self, level: Actor[Arena]) -> None:
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption("fsm-games: hero")
        self.level = level
        self.surface = pygame.display.set_mode((WIDTH + PANEL_WIDTH, HEIGHT))
        self.panel = DiagramPanel((PANEL_WIDTH, HEIGHT))
        self.is_open = True
        self._arrows_down: set[int] = set()

    def frame(self) -> None:
        for event in pygame.event.get():
            self._handle(event)
        arena = self.level.data
        arena.walking = sum(DIRECTIONS[key] for key in self._arrows_down)
        self.level.tick(FRAME)
        draw_scene(self.surface.subsurface((0, 0, WIDTH, HEIGHT)), self.level)
        self.surface.blit(self.panel.picture_of(arena.hero), (WIDTH, 0))
        pygame.display.flip()

    def _handle(self, event: pygame.event.Event) -> None:
        hero = self.level.data.hero
        if event.type == pygame.QUIT:
            self.is_open = False
        elif event.type == pygame.KEYUP:
            self._arrows_down.discard(event.key)
            if event.key == pygame.K_DOWN:  # even in a pause, or the hero would stay down
                hero.send("release_down")
        elif event.type == pygame.KEYDOWN:
            if event.key in (pygame.K_ESCAPE, pygame.K_q):
                self.is_open = False
            elif event.key == pygame.K_p:
                self.level.send("pause")
            elif event.key == pygame.K_s:
                self.level.data.toggle_slow_motion()
            elif event.key in DIRECTIONS:
                self._arrows_down.add(event.key)
            elif event.key in PRESSES and self.level.is_in("playing"):
                hero.send(PRESSES[event.key])
