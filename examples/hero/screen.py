"""Start the hero in a window, or as lines of text."""

import sys
from random import Random

from fsm_games import Actor

from .. import session, windows
from ..terminal import BadEntry, ask, console
from .arena import LEVEL, Arena
from .rules import FRAME, HERO, Hero, picture

INPUTS = ("press_b", "press_down", "release_down", "fire", "land", "equip", "stun")
LONGEST_WAIT = 600


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    parser = session.parser_for("hero", "A hero among monsters.", is_random=True, saves=False)
    parser.add_argument("--text", action="store_true", help="no window: type inputs and waits")
    options = parser.parse_args(argv)
    if options.text or not sys.stdin.isatty():
        hero = HERO.start(Hero())
        with session.recorded(hero, options), session.watched(hero, options):
            play_as_text(hero)
        return
    with windows.pygame_ce(otherwise="; or play with --text"):
        from .window import Window  # pygame is optional

        level = LEVEL.start(Arena(Random(options.seed)))
        hero, world = level.data.hero, level.data.world
        with session.recorded(hero, options), session.watched(world, options) as watcher:
            window, frames = Window(level), windows.frames(1 / FRAME)
            while window.is_open:
                window.frame()
                if watcher:
                    watcher.follow(world, "Paused" if level.is_in("paused") else "")
                next(frames)


def play_as_text(hero: Actor[Hero]) -> None:
    console.print(f"Type {', '.join(INPUTS)}, wait SECONDS or quit.", style="dim")
    playing = True
    while playing:
        pose, gear = picture(hero)
        held = f", held: {' '.join(map(str, hero.held))}" if hero.held else ""
        console.print(f"{pose}, {gear}", style="bold", end="")
        console.print(f"  (charge {hero.data.charge}, bombs {hero.data.bombs}{held})")
        playing = ask(">", lambda line: obey(hero, line))


def obey(hero: Actor[Hero], line: str) -> bool:
    match line.casefold().split():
        case ["quit"]:
            return False
        case [word] if word in INPUTS:
            hero.send(word)
        case ["wait", seconds]:
            for _ in range(frames_in(seconds)):
                hero.tick(FRAME)
        case _:
            raise BadEntry(f"Type one of: {', '.join(INPUTS)}, wait SECONDS, quit.")
    return True


def frames_in(seconds: str) -> int:
    if not seconds.replace(".", "", 1).isdecimal() or float(seconds) > LONGEST_WAIT:
        raise BadEntry(f"Wait from 0 to {LONGEST_WAIT} seconds, as in: wait 0.5")
    return round(float(seconds) / FRAME)
