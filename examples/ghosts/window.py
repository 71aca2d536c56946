"""Keys in, and the maze out."""

import pygame

from fsm_games import Actor

from . import maze
from .game import FRAME, Game
from .sprites import SIZE

STEERING = {
    pygame.K_UP: maze.UP,
    pygame.K_LEFT: maze.LEFT,
    pygame.K_DOWN: maze.DOWN,
    pygame.K_RIGHT: maze.RIGHT,
}
TRIGGERS = {pygame.K_p: "pause", pygame.K_RETURN: "again", pygame.K_l: "load"}
BANNERS = {
    "ready": "Press an arrow key",
    "paused": "Paused",
    "over": "Caught! Hold R, or press Enter",
}
HELP = "Arrows: steer     hold R: rewind     S: save     L: load     P: pause     Esc: quit"
NIGHT, WALL, TEXT, FAINT, NEWS = "#10131f", "#2b3566", "#e8ecf5", "#8d99bd", "#ffd966"
WIDTH, MAZE_HEIGHT, PANEL_HEIGHT = maze.WIDTH * SIZE, maze.HEIGHT * SIZE, 120


class Window:
    def __init__(self, flow: Actor[Game]) -> None:
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption("fsm-games: ghosts")
        self.flow = flow
        self.surface = pygame.display.set_mode((WIDTH, MAZE_HEIGHT + PANEL_HEIGHT))
        self.font, self.big_font = pygame.font.Font(None, 22), pygame.font.Font(None, 44)
        self.is_open, self.is_rewinding = True, False

    @property
    def banner(self) -> str:
        return "<< Rewinding" if self.is_rewinding else BANNERS.get(str(self.flow.state), "")

    def frame(self) -> None:
        for event in pygame.event.get():
            self._handle(event)
        self.flow.data.reload_if_edited()
        if self.is_rewinding:
            self.flow.send("rewind")
        else:
            self.flow.tick(FRAME)
        self._draw(self.flow.data)
        pygame.display.flip()

    def _handle(self, event: pygame.event.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
            self.is_open = False
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key == pygame.K_r:
            self.is_rewinding = event.type == pygame.KEYDOWN
        elif key == pygame.K_s:
            self.flow.data.save()
        elif key in STEERING:
            self.flow.send("steer", STEERING[key])
        elif key in TRIGGERS:
            self.flow.send(TRIGGERS[key])

    def _draw(self, game: Game) -> None:
        surface, player = self.surface, game.player
        surface.fill(NIGHT)
        for x, y in maze.WALLS:
            pygame.draw.rect(surface, WALL, (x * SIZE, y * SIZE, SIZE, SIZE))
        for dot in player.dots:
            centre = (pygame.Vector2(dot) + (0.5, 0.5)) * SIZE
            pygame.draw.circle(surface, NEWS, centre, 8 if dot in maze.PELLETS else 3)
        sprites = [actor.data for actor in game.world]
        for sprite in sprites:
            sprite.update()
        surface.blits([(sprite.image, sprite.position * SIZE) for sprite in sprites])

        status = f"Level {player.level}     Score {player.score}     {game.world.time:.1f} s"
        for top, text, colour in ((8, status, TEXT), (30, HELP, FAINT), (54, game.news, NEWS)):
            lines = self.font.render(text.replace("\0", ""), True, colour, wraplength=WIDTH - 24)
            surface.blit(lines, (12, MAZE_HEIGHT + top))
        if banner := self.banner:
            lettering = self.big_font.render(f" {banner} ", True, TEXT, NIGHT)
            surface.blit(lettering, lettering.get_rect(center=(WIDTH // 2, SIZE // 2)))
