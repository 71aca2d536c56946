"""Draw the arena with plain shapes."""

from functools import cache

import pygame

from fsm_games import Actor

from .arena import BLAST_RADIUS, BLAST_SECONDS, HEALTH, Arena
from .prowl import LUNGE_WAIT, Foe
from .rules import FULL_CHARGE, picture

GROUND = 470
SKY, HILL, EARTH, GRASS = "#1b2440", "#26335a", "#141a2e", "#4caf7d"
TEXT, FAINT, GOLD, RED = "#e8ecf5", "#8d99bd", "#ffd966", "#ef5b5b"

# The width, height and colour of the hero in each pose.
POSES = {
    "standing": (28, 56, "#5ab0ff"),
    "ducking": (42, 30, "#5ab0ff"),
    "jumping": (24, 62, "#8fd0ff"),
    "diving": (18, 66, "#c9a0ff"),
    "firing": (32, 52, "#ffa94d"),
    "stunned": (34, 48, "#9aa3b8"),
}
MOODS = {"passive": "#6fae7b", "attacking": "#e8893b", "special": "#e5484d"}
BANNERS = {"paused": "Paused", "won": "You win!", "lost": "The monsters win"}
KEYS = (
    ("Left, Right", "walk"),
    ("B or Space", "jump"),
    ("Down", "duck to charge; in the air, dive"),
    ("F", "fire, once armed"),
    ("S", "slow the monsters"),
    ("P, Esc", "pause, quit"),
)


def draw_scene(screen: pygame.Surface, level: Actor[Arena]) -> None:
    arena = level.data
    screen.fill(SKY)
    for x, radius in ((90, 190), (380, 130), (610, 220)):
        pygame.draw.circle(screen, HILL, (x, GROUND + 40), radius)
    for blast in arena.blasts:
        radius = int(BLAST_RADIUS * (0.4 + 0.6 * blast.age / BLAST_SECONDS))
        pygame.draw.circle(screen, GOLD, (blast.x, GROUND), radius, 5)
    pygame.draw.rect(screen, EARTH, (0, GROUND, screen.width, screen.height))
    pygame.draw.rect(screen, GRASS, (0, GROUND, screen.width, 5))
    if arena.weapon_x is not None:
        draw_weapon(screen, arena.weapon_x - 12, GROUND - 22, 1)
    for prowler in arena.prowlers:
        if not prowler.data.monster.done:
            draw_foe(screen, prowler)
    draw_hero(screen, arena)
    for shot in arena.shots:
        pygame.draw.circle(screen, GOLD, (shot.x, GROUND - shot.y), 5)

    write(screen, "Health", (20, 20), TEXT)
    draw_bar(screen, pygame.Rect(90, 21, 200, 14), arena.health / HEALTH, GRASS)
    write(screen, "Charge", (20, 46), TEXT)
    draw_bar(screen, pygame.Rect(90, 47, 200, 14), arena.hero.data.charge / FULL_CHARGE, GOLD)
    if arena.is_slowed:
        write(screen, "Slow motion", (20, 72), GOLD)
    for line, (key, meaning) in enumerate(KEYS):
        write(screen, key, (20, GROUND + 20 + 24 * line), GOLD)
        write(screen, meaning, (140, GROUND + 20 + 24 * line), FAINT)
    if banner := BANNERS.get(str(level.state)):
        text = lettering(banner, TEXT, 72)
        screen.blit(text, text.get_rect(center=(screen.width // 2, 180)))


def draw_hero(screen: pygame.Surface, arena: Arena) -> None:
    pose, gear = picture(arena.hero)
    width, height, color = POSES[pose]
    body = pygame.Rect(0, 0, width, height)
    body.midbottom = (int(arena.x), int(GROUND - arena.y))
    pygame.draw.rect(screen, color, body, border_radius=9)
    pygame.draw.circle(screen, SKY, (body.centerx + 6 * arena.facing, body.top + 12), 3)
    if gear == "armed":
        draw_weapon(screen, body.centerx + 6 * arena.facing, body.centery - 2, arena.facing)
    if pose == "stunned":
        for offset in (-14, 0, 14):
            pygame.draw.circle(screen, GOLD, (body.centerx + offset, body.top - 10), 3)
    write(screen, pose, (body.centerx - 30, body.top - 36), TEXT)


def draw_weapon(screen: pygame.Surface, x: float, y: float, facing: int) -> None:
    pygame.draw.line(screen, GOLD, (x, y), (x + 26 * facing, y), 7)
    pygame.draw.line(screen, GOLD, (x + 4 * facing, y), (x + 4 * facing, y + 12), 6)


def draw_foe(screen: pygame.Surface, prowler: Actor[Foe]) -> None:
    foe = prowler.data
    monster, mood = foe.monster.data, str(foe.monster.state)
    height = 32 if prowler.is_in("lunging") else 44
    body = pygame.Rect(foe.x - 22, GROUND - height, 44, height)
    if wait := prowler.time_left("lunge"):
        draw_bar(screen, pygame.Rect(body.left, body.top - 19, 44, 4), wait / LUNGE_WAIT, FAINT)
    pygame.draw.rect(screen, MOODS[mood], body, 0, 0, 22, 22)
    for offset in (-12, 4):
        eye = (body.centerx + offset, body.top + 16, 8, 2 if mood == "passive" else 8)
        pygame.draw.rect(screen, SKY, eye)
    draw_bar(
        screen, pygame.Rect(body.left, body.top - 12, 44, 5), monster.hp / monster.full_hp, RED
    )


def draw_bar(screen: pygame.Surface, area: pygame.Rect, share: float, color: str) -> None:
    pygame.draw.rect(screen, EARTH, area)
    pygame.draw.rect(screen, color, (area.topleft, (area.width * share, area.height)))


def write(screen: pygame.Surface, text: str, at: tuple[int, int], color: str) -> None:
    screen.blit(lettering(text, color, 24), at)


@cache
def lettering(text: str, color: str, size: int) -> pygame.Surface:
    return pygame.font.Font(None, size).render(text, True, color)
