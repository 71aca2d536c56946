from collections.abc import Callable, Iterable
from typing import Any

from ..analysis._moves import Move
from ._game import Game, rules_of


def to_pettingzoo(
    game: Game,
    *,
    actions: Iterable[Move],
    observe: Callable[[Any], Any],
    observation_space: object,
) -> Any:
    """Return a PettingZoo AEC environment, with action masks. It needs the `rl` extra.

    Args:
        game: Its scores are the rewards, at the end.
        actions: Every move that a seat can have. An action is an index into these.
        observe: Turns a view into an array.
        observation_space: The Gymnasium space of those arrays.
    """
    try:
        from ._environment import Environment
    except ModuleNotFoundError as error:
        advice = "install fsm-games with its `rl` extra (or just: pip install pettingzoo)"
        raise ModuleNotFoundError(f"to_pettingzoo needs {error.name}; {advice}") from None
    return Environment(rules_of(game), list(actions), observe, observation_space)
