from importlib.metadata import distribution
from pathlib import Path

import pytest

from fsm_games import Machine, State, Table, TableError

ROOT = Path(__file__).parents[1]
BUNDLED = {
    point.name: point
    for point in distribution("fsm-games").entry_points.select(group="fsm_games.tables")
}


def start(states, rows, data=None, **options):
    data_type = None if data is None else type(data)
    return Machine(Table(states, rows, **options), data_type).start(data)


def note(text):
    return lambda log: log.append(text)


def logged(name, **more):
    return State(name, on_enter=note(f"+{name}"), on_exit=note(f"-{name}"), **more)


def heard(actor, *triggers):
    """Send the triggers to an actor whose data is a log, and return what they add to it."""
    actor.data.clear()
    for trigger in triggers:
        actor.send(trigger)
    return " ".join(map(str, actor.data))


def regions(**children):
    return State("both", parallel=[State(name, children=kids) for name, kids in children.items()])


def final(name):
    return State(name, final=True)


def boom(_data):
    raise ZeroDivisionError("boom")


def never(_data):
    return False


def errors_of(build, *arguments, **options):
    with pytest.raises(TableError) as caught:
        build(*arguments, **options)
    return caught.value.errors
