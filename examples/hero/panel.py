"""The hero's own diagram, with the active states lit."""

import io

import pygame

import fsm_games
from fsm_games import Actor, Snapshot, State
from fsm_games.analysis import Move, explore

from .rules import HERO, Hero

PAPER, INK, LIT = "white", "#1f2933", "#ffd966"
MARGIN = 12


class DiagramPanel:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size
        # Drawing takes many frames, so every set of active states is drawn before play starts.
        inputs = [Move(trigger) for trigger in ("press_b", "press_down", "fire", "equip", "stun")]
        graph = explore(HERO, HERO.initial(Hero()), lambda _: inputs)
        examples = {snapshot.states: snapshot for snapshot in graph}
        self._pictures = {states: self._draw(snapshot) for states, snapshot in examples.items()}

    def picture_of(self, hero: Actor[Hero]) -> pygame.Surface:
        if hero.states not in self._pictures:
            self._pictures[hero.states] = self._draw(hero.snapshot())
        return self._pictures[hero.states]

    def _draw(self, snapshot: Snapshot[Hero]) -> pygame.Surface:
        panel = pygame.Surface(self._size)
        panel.fill(PAPER)
        try:
            image = pygame.image.load(io.BytesIO(fsm_games.diagram(snapshot, "png")))
        except fsm_games.RenderError:
            self._draw_outline(panel, snapshot)
            return panel
        area = image.get_rect().fit(panel.get_rect().inflate(-MARGIN, -MARGIN))
        panel.blit(pygame.transform.smoothscale(image.convert_alpha(), area.size), area)
        return panel

    def _draw_outline(self, panel: pygame.Surface, snapshot: Snapshot[Hero]) -> None:
        """Without Graphviz there are no arrows, but the nested states still light up."""
        font = pygame.font.Font(None, 24)

        def draw(state: State[Hero], left: int, top: int) -> int:
            bottom = top + 30
            for inner in (*state.children, *state.parallel):
                bottom = draw(inner, left + MARGIN, bottom) + 6
            box = pygame.Rect(left, top, panel.width - 2 * left, bottom - top)
            fill = LIT if snapshot.is_in(state.name) else PAPER
            panel.blit(font.render(f" {state.name} ", True, INK, fill), (left + 8, top + 7))
            pygame.draw.rect(panel, INK, box, 1, border_radius=8)
            return bottom

        bottom = draw(HERO.table.states[0], 3 * MARGIN, 3 * MARGIN)
        advice = "Install Graphviz, or the render extra, to see the arrows too."
        panel.blit(font.render(advice, True, INK), (3 * MARGIN, bottom + MARGIN))
