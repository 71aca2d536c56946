"""Where runaways are stopped. `docs/limits.md` lists these."""

from collections.abc import Iterable

from .._table.building.loops import advice_on_reentry
from .._table.chart import Transition
from .errors import LimitError

MAX_ALWAYS_ROUNDS = 10_000
MAX_TIMEOUTS_IN_A_TICK = 100_000
MAX_QUEUED_EVENTS = 100_000
MAX_QUEUED_EVENTS_PER_ACTOR = 100  # added to that, for each actor in a world
MAX_HELD_EVENTS = 10_000
MAX_STACK_DEPTH = 1_000
COSTLY_UNDO = 10_000  # values in the undo of one step, past which a warning tells of the cost
MAX_PRODUCT_DIGITS = 1_000  # of a whole number that an expression multiplies or rounds

# How many of the last rounds before a limit are watched, to name the rows that go round.
WATCHED_ROUNDS = 32


def runaway(what: str, transitions: Iterable[Transition]) -> LimitError:
    in_order = sorted(transitions, key=lambda transition: transition.number)
    places = list(dict.fromkeys(transition.place for transition in in_order))
    where = ", ".join(places[:12]) or "the effects that send them"
    return LimitError(f"{what}; see {where}{advice_on_reentry(in_order)}")
