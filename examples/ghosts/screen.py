"""Start the ghosts."""

import argparse
import shutil
from pathlib import Path

from .. import session, windows
from .table import GHOST_FILE


@session.leaving_quietly()
def main(argv: list[str]) -> None:
    about = "A maze chase that can be rewound, saved, and edited as it runs."
    parser = session.parser_for("ghosts", about, is_random=True, saves=False, records=False)
    parser.add_argument(
        "--save",
        type=Path,
        metavar="FILE",
        default=Path("ghosts-save.json"),
        help="what S and L use (default: %(default)s)",
    )
    parser.add_argument(
        "--table",
        type=Path,
        metavar="FILE",
        help="the ghosts' table, to edit as you play; a new name gets a copy",
    )
    parser.add_argument("--demo", action="store_true", help="it plays by itself, screen or none")
    options = parser.parse_args(argv)
    if options.table:
        copy_if_missing(GHOST_FILE, options.table)
        copy_if_missing(GHOST_FILE.with_name("hunt.yaml"), options.table.with_name("hunt.yaml"))
    with windows.pygame_ce(needs_a_screen=not options.demo):
        play(options)


def copy_if_missing(original: Path, copy: Path) -> None:
    if not copy.exists():
        shutil.copyfile(original, copy)
        print(f"Wrote {copy}. Edit it and save, and the game changes.")


def play(options: argparse.Namespace) -> None:
    from .demo import take_a_turn
    from .game import FLOW, FRAME, Game  # pygame is optional
    from .window import Window

    game = Game(options.seed, options.save, options.table or GHOST_FILE)
    window = Window(FLOW.start(game))
    frames = windows.frames(1 / FRAME)
    with session.watched(game.world, options) as watcher:
        while window.is_open:
            if options.demo:
                take_a_turn(window.flow)
            window.frame()
            if watcher:
                watcher.follow(game.world, window.banner)
            next(frames)
