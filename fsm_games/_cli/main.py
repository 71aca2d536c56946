import argparse
import io
import os
import sys
from importlib.metadata import version
from pathlib import Path

from transitions import MachineError

from .._diagram.formats import FORMATS
from .._diagram.render import RenderError
from .._drawing import diagram, save_diagram
from .._table.names import hint
from .check import check
from .explore import explore
from .output import UserError, complain
from .run import run
from .targets import GAMES, TABLES, installed, load_target, one_line


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(argv)
    try:
        status: int = options.command(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        complain(f"fsm-games: {error.filename}: {error.strerror}" if error.filename else error)
    except (UserError, MachineError, RenderError, ValueError) as error:
        complain(f"fsm-games: {error}")
    except Exception as error:  # from a callback or a game, which are the user's code
        if sys.flags.dev_mode:
            raise
        complain(f"fsm-games: {one_line(error)}")
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fsm-games", description="Check, draw, walk and explore tables, and play the games."
    )
    parser.add_argument("--version", action="version", version=f"fsm-games {version('fsm-games')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    tables = ", ".join(installed(TABLES))

    def add(name: str, summary: str, targets: str | None = None) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument(
            "target",
            metavar="TARGET",
            nargs=targets,
            help=f"a .yaml, .json or .csv file; file.py:name or module:name; or one of {tables}",
        )
        return command

    command = add("check", "print every error and warning; exit 1 if there are any", "+")
    command.set_defaults(command=lambda options: check(options.target))

    command = add("diagram", "draw a table; without -o, print its DOT")
    command.add_argument("-o", "--output", metavar="FILE", help=f"ends in .{', .'.join(FORMATS)}")
    command.add_argument(
        "--recording", metavar="FILE", help="a recording for an .html page to play"
    )
    command.set_defaults(command=_diagram)

    command = add("run", "walk a table, printing the active leaves; effects do not run")
    command.add_argument(
        "events",
        metavar="EVENT",
        nargs="*",
        help="a trigger, trigger=PAYLOAD or tick(SECONDS); with none, it prompts",
    )
    command.set_defaults(command=lambda options: run(load_target(options.target), options.events))

    command = add("explore", "report reachable and stuck snapshots, and rows that never fire")
    command.add_argument(
        "--limit", type=int, default=50_000, help="snapshots (default: %(default)s)"
    )
    command.set_defaults(
        command=lambda options: explore(load_target(options.target), options.limit)
    )

    command = commands.add_parser("play", help="play a game", description="play a game")
    command.add_argument("game", metavar="GAME", help=", ".join(installed(GAMES)))
    command.add_argument(
        "options", metavar="...", nargs=argparse.REMAINDER, help="see: fsm-games play GAME --help"
    )
    command.set_defaults(command=_play)
    return parser


def _diagram(options: argparse.Namespace) -> int:
    if options.recording and not options.output:
        raise UserError("--recording needs a page to go in: -o FILE.html")
    table, _, notes = load_target(options.target)
    for note in notes:
        complain(f"note: {note}")
    if options.output:
        save_diagram(table, Path(options.output), recording=options.recording)
    else:
        sys.stdout.buffer.write(diagram(table).encode())
    return 0


def _play(options: argparse.Namespace) -> int:
    games = installed(GAMES)
    if options.game not in games:
        advice = hint(options.game, games) or f"; choose from {', '.join(games)}"
        raise UserError(f"unknown game {options.game!r}{advice}")
    return games[options.game].load()(options.options) or 0
