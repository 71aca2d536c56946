"""Talking to a player, at a terminal or through a pipe."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

from rich.console import Console

from fsm_games import Actor

# No markup, so that what players type is shown as they typed it.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)

Answer = TypeVar("Answer")


class BadEntry(Exception):
    """What the player typed will not do. The message says why."""


def ask(prompt: str, accept: Callable[[str], Answer]) -> Answer:
    """Prompt until `accept` takes the line without raising `BadEntry`."""
    while True:
        line = input(f"{prompt} ").strip()
        if not sys.stdin.isatty():
            print(line if line.isprintable() else ascii(line))  # a pipe does not echo
        try:
            return accept(line)
        except BadEntry as reason:
            console.print(str(reason), style="red")


def choose(prompt: str, choices: dict[str, Answer]) -> Answer:
    """Ask for one of the words in `choices`, in either case."""

    def accept(line: str) -> Answer:
        if line.casefold() not in choices:
            raise BadEntry(f"Type one of: {', '.join(choices)}.")
        return choices[line.casefold()]

    return ask(prompt, accept)


def showable(fancy: str, plain: str) -> str:
    """Choose `plain` where the output, such as a pipe on Windows, has no such characters."""
    can_show = fancy.encode(console.encoding, "ignore").decode(console.encoding) == fancy
    return fancy if can_show else plain


def send(
    game: Actor[Any],
    trigger: str,
    payload: object = None,
    explain: Callable[[Any], str | None] | None = None,
) -> None:
    """Make a player's move, or raise `BadEntry`. `explain` puts a refusal in the game's words."""
    if trigger not in game.triggers:
        raise BadEntry(f"Not now. Type {' or '.join(map(str, game.triggers))}.")
    if reason := game.why_not(trigger, payload):
        raise BadEntry(explain(payload) if explain else reason)
    game.send(trigger, payload)
