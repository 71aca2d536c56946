"""Where runaways are stopped. `docs/limits.md` lists these."""

from collections.abc import Iterable

from .._table.chart import Link
from .errors import LimitError

MAX_ALWAYS_ROUNDS = 10_000
MAX_TIMEOUTS_IN_A_TICK = 100_000
MAX_QUEUED_EVENTS = 100_000
MAX_QUEUED_EVENTS_PER_ACTOR = 100  # added to that, for each actor in a world
MAX_HELD_EVENTS = 10_000
MAX_STACK_DEPTH = 1_000

# How many of the last rounds before a limit are watched, to name the rows that go round.
WATCHED_ROUNDS = 32


def runaway(what: str, links: Iterable[Link]) -> LimitError:
    places = dict.fromkeys(link.place for link in sorted(links, key=lambda link: link.number))
    return LimitError(f"{what}; see {', '.join(list(places)[:12]) or 'the effects that send them'}")
