"""What the games' commands share: options, the turn loop, saving, recording and watching."""

import argparse
import os
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import fsm_games
from fsm_games import Actor, Machine, World

Data = TypeVar("Data")


def parser_for(
    game: str, about: str, *, is_random: bool, saves: bool, records: bool = True
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"fsm-games play {game}", description=about, allow_abbrev=False
    )
    parser.set_defaults(save=None, resume=None, seed=None)
    if is_random:
        seed = random.randrange(10**9)
        parser.add_argument("--seed", type=int, default=seed, help="the same seed, the same game")
    parser.add_argument("--watch", action="store_true", help="show the machine in the browser")
    if records:
        parser.add_argument("--record", type=Path, metavar="FILE", help="write each step to FILE")
    if saves:
        parser.add_argument("--save", type=Path, metavar="FILE", help="save after every move")
        parser.add_argument("--resume", type=Path, metavar="FILE", help="carry on from a save")
    return parser


def begin(
    machine: Machine[Data], options: argparse.Namespace, new: Callable[[], Data]
) -> Actor[Data]:
    if options.resume is None:
        return machine.start(new(), seed=options.seed)
    try:
        snapshot = fsm_games.load_snapshot(machine, options.resume.read_bytes())
    except fsm_games.SaveError as error:
        raise SystemExit(f"{options.resume}: {error}") from None
    return machine.resume(snapshot)


def play(
    machine: Machine[Data],
    actor: Actor[Data],
    turns: Mapping[Any, Callable[[], object]],
    options: argparse.Namespace,
) -> None:
    """Until the actor is done, take the turn that belongs to its state. The table does the rest."""
    with recorded(actor, options), watched(actor, options):
        while not actor.done:
            turns[actor.state]()
            if options.save:
                autosave(options.save, fsm_games.dump_snapshot(machine, actor.snapshot()))


def autosave(path: Path, text: str) -> None:
    """On Windows it fails while another program has the file open, which is no reason to stop."""
    try:
        write_safely(path, text)
    except OSError as error:
        print(f"{error}; the game goes on, and any earlier save is whole", file=sys.stderr)


@contextmanager
def recorded(actor: Actor[Any], options: argparse.Namespace) -> Iterator[None]:
    with ExitStack() as stack:
        if options.record:
            if any(is_same_file(options.record, each) for each in (options.save, options.resume)):
                raise SystemExit(f"{options.record} is the save; record to another file")
            stack.enter_context(fsm_games.record(actor, options.record))
        yield


def is_same_file(one: Path, other: Path | None) -> bool:
    if other is not None and one.exists() and other.exists():
        return one.samefile(other)
    return other is not None and one.resolve() == other.resolve()


@contextmanager
def watched(subject: Actor[Any] | World, options: argparse.Namespace) -> Iterator[Any]:
    """Gives the watcher, or None without `--watch`."""
    with ExitStack() as stack:
        watcher = None
        if getattr(options, "watch", False):
            watcher = stack.enter_context(fsm_games.watch(subject))
            print(f"Watch at {watcher.url}", file=sys.stderr, flush=True)
        yield watcher


@contextmanager
def leaving_quietly() -> Iterator[None]:
    """End of input and Ctrl-C are ways to leave a game, not errors."""
    try:
        yield
    except (EOFError, KeyboardInterrupt):
        print()


def write_safely(path: Path, text: str) -> None:
    """Write beside `path` and then rename, so that a crash leaves the earlier save whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(f"cannot save to {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
