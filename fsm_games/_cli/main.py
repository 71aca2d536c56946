import argparse
import io
import json
import os
import random
import sys
from pathlib import Path
from typing import Any

from transitions import MachineError

from .. import __version__
from .._diagram import RenderError
from .._files.document import scalar_of
from .._files.whole import write_whole
from .._files.writer import FORMATS as TABLE_FORMATS
from .._files.writer import dump_table
from .._table.frozen import frozen
from .._table.names import hint
from .._table.problems import Remark
from . import draw
from .balance import simulate_target, solve_target
from .check import check
from .explore import explore
from .output import UserError, complain
from .run import run
from .targets import (
    GAMES,
    TABLES,
    FileOptions,
    Target,
    installed,
    load_target,
    one_line,
    table_to_draw,
)


def main(argv: list[str] | None = None) -> int:
    # Python gives None for a stream that was closed before it started.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = _parse(argv)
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


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = _parser()
    options, rest = parser.parse_known_args(argv)
    # Before Python 3.12.7 argparse takes no more of a list once an option has come between.
    open_list = getattr(options, "events", getattr(options, "target", None))
    if rest and (not isinstance(open_list, list) or any(each.startswith("-") for each in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest and open_list is not None:
        open_list += rest
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fsm-games",
        description="Check, convert, draw, walk, explore and solve tables, and play the games.",
    )
    parser.add_argument("--version", action="version", version=f"fsm-games {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    tables = ", ".join(installed(TABLES))

    def add(name: str, summary: str, targets: str | None = None) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument(
            "target",
            metavar="TARGET",
            nargs=targets,
            help=f"a table file; file.py:name or module:name; or one of {tables}",
        )
        for flag, metavar, about in (
            ("--data", "NAME=VALUE", "declare or set a value of the data, as in gold=12"),
            ("--column", "HEADING=COLUMN", 'what a heading means, as in "Only if=conditions"'),
        ):
            command.add_argument(
                flag, metavar=metavar, type=_pair, action="append", default=[], help=about
            )
        command.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook to read")
        return command

    command = add("check", "print every error and warning; exit 1 if there are any", "+")
    command.add_argument(
        "--ignore",
        metavar="KIND",
        choices=Remark.KINDS,
        action="append",
        default=[],
        help=f"leave out one kind of warning: {', '.join(Remark.KINDS)}",
    )
    command.add_argument("--errors-only", action="store_true", help="leave out all warnings")
    command.set_defaults(command=_check)

    command = add("convert", "write a table as a YAML, JSON, XState or SCXML file")
    command.add_argument("--to", choices=TABLE_FORMATS, help="by default, as the name ends")
    command.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    command.set_defaults(command=_convert)

    command = add("diagram", "draw a table; without -o, print it")
    draw.add_options(command)
    command.set_defaults(command=_diagram)

    command = add("run", "walk a table, printing the active leaves; effects do not run")
    command.add_argument(
        "events",
        metavar="EVENT",
        nargs="*",
        help="a trigger, trigger=PAYLOAD or tick(SECONDS); with none, it prompts",
    )
    command.set_defaults(command=lambda options: run(_target(options), options.events))

    command = add("explore", "report reachable and stuck snapshots, and rows that never fire")
    command.add_argument(
        "--limit", type=int, default=50_000, help="snapshots (default: %(default)s)"
    )
    command.add_argument("--dt", type=float, metavar="SECONDS", help="the grain of time")
    command.add_argument(
        "--strict",
        action="store_true",
        help="exit 1 if any snapshot is stuck, or can no longer end",
    )
    command.set_defaults(command=lambda got: explore(_target(got), got.limit, got.dt, got.strict))

    about_score = "an expression on the data at the end, as in gold or in_state(won)"
    command = add("simulate", "play random choices, and give the endings, lengths and score")
    command.add_argument(
        "--games", type=int, metavar="N", default=1000, help="default: %(default)s"
    )
    command.add_argument("--seed", type=int, metavar="N", help="the same seed, the same games")
    command.add_argument("--score", metavar="EXPR", help=about_score)
    command.add_argument("--report", metavar="FILE", type=Path, help="ends in .html or .png")
    command.set_defaults(command=_simulate)

    command = add("solve", "give the value of best play, and the best choices from the start")
    command.add_argument("--score", metavar="EXPR", required=True, help=about_score)
    command.add_argument(
        "--limit", type=int, default=200_000, help="snapshots (default: %(default)s)"
    )
    command.set_defaults(
        command=lambda options: solve_target(_target(options), options.score, options.limit)
    )

    command = commands.add_parser("play", help="play a game", description="play a game")
    command.add_argument("game", metavar="GAME", help=", ".join(installed(GAMES)))
    command.add_argument(
        "options", metavar="...", nargs=argparse.REMAINDER, help="see: fsm-games play GAME --help"
    )
    command.set_defaults(command=_play)
    return parser


def _pair(text: str) -> str:
    if "=" not in text.strip("="):
        raise argparse.ArgumentTypeError(f"{text!r} lacks a name, an = or a value")
    return text


def _file_options(options: argparse.Namespace) -> FileOptions:
    data = (each.split("=", 1) for each in options.data)
    columns = (each.rsplit("=", 1) for each in options.column)
    return FileOptions(
        {name.strip(): _value(text.strip()) for name, text in data},
        {heading.strip(): column.strip() for heading, column in columns},
        options.sheet,
    )


def _value(text: str) -> object:
    try:
        return frozen(json.loads(text))
    except ValueError:
        if text.startswith(("[", "{")):
            raise UserError(f'{text} is not JSON; write a list as in ["key", "rope"]') from None
        return scalar_of(text)


def _target(options: argparse.Namespace, must_run: bool = True) -> Target:
    return _with_its_notes(load_target(options.target, _file_options(options), must_run))


def _with_its_notes(target: Target) -> Target:
    columns = (each for each in target.table.warnings if getattr(each, "kind", "") == "column")
    for note in (*target.notes, *columns):
        complain(f"note: {note}")
    return target


def _check(options: argparse.Namespace) -> int:
    ignored = Remark.KINDS if options.errors_only else options.ignore
    return check(options.target, _file_options(options), ignored)


def _simulate(options: argparse.Namespace) -> int:
    seed = random.randrange(10**9) if options.seed is None else options.seed
    return simulate_target(_target(options), options.games, seed, options.score, options.report)


def _convert(options: argparse.Namespace) -> int:
    ending = options.output.suffix.lower()
    format: Any = options.to or ending[1:].replace("yml", "yaml")
    if TABLE_FORMATS.get(format) != ending.replace(".yml", ".yaml"):
        wanted = TABLE_FORMATS[format] if options.to else ".yaml, .json or .scxml"
        raise UserError(f"{options.output}: the name must end in {wanted}")
    if options.output.exists() and options.output.resolve() == Path(options.target).resolve():
        raise UserError(f"{options.output} is the file to convert; write to another")
    target = _target(options, must_run=False)
    if target.data:
        raise UserError("--data is written only for a table file; declare it in the Table")
    text = dump_table(target.table, format)
    write_whole(options.output, text.encode())
    return 0


def _diagram(options: argparse.Namespace) -> int:
    table = _with_its_notes(table_to_draw(options.target, _file_options(options))).table
    older = options.since and table_to_draw(options.since, _file_options(options)).table
    return draw.draw(table, older or None, options)


def _play(options: argparse.Namespace) -> int:
    games = installed(GAMES)
    if options.game not in games:
        advice = hint(options.game, games) or f"; choose from {', '.join(games)}"
        raise UserError(f"unknown game {options.game!r}{advice}")
    return games[options.game].load()(options.options) or 0
