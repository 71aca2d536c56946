"""The copy of an object on which a search plays one whole game, changing it in place."""

from functools import cached_property
from typing import Any

from .._core.callbacks.payloads import Args, values_of
from .._core.keep.captured import Captured
from .._core.keep.originals import note_originals, with_copies, with_originals
from .._core.keep.parts import Copies
from .._core.keep.sandbox import Sandbox
from .._core.keep.values import passes_as_a_value
from .._core.keep.walk import Walk
from .._core.step.memory import Memory
from .._core.step.run import Value
from .._core.timers.buffer import buffered, with_each_payload
from .._table.parts import Data
from .snapshot import Snapshot


class OwnCopy:
    def __init__(self, source: Captured, sandbox: Sandbox) -> None:
        self.source, self.sandbox, self.data = source, sandbox, sandbox.data

    @cached_property
    def _parts(self) -> Copies:
        return {id(each): each for each in self.sandbox.copies.values()}

    def let_users_name_its_parts(self) -> None:
        """Let `step` accept a card of this copy as a payload, which a bot may pass."""
        note_originals(self.source.capture, self.sandbox.copies)

    def adopted(self, payload: Any) -> Any:
        """Return a payload that is safe to change: a part of this copy, or else a new copy."""
        if self._is_its_own(payload):
            return payload
        shared = self.source.sharing.values
        walk = Walk(stops=[shared], is_lenient=True)  # play may have made new cards
        walk.add_values([self.data])
        self._parts.update({id(each): each for each in walk.finish().values()})
        payload = with_originals(payload, self._parts.keys() | self.sandbox.copies.keys())
        payload = with_copies(payload, self.sandbox.copies)
        walk = Walk(stops=[self._parts, shared], is_lenient=True)
        walk.add_values([payload])
        return walk.finish().copy(shared).get(id(payload), payload)

    def _is_its_own(self, payload: Any) -> bool:
        if id(payload) in self._parts or passes_as_a_value(payload):
            return True
        if type(payload) is Args:
            args, keywords = values_of(payload)
            payload = (*args, *keywords.values())
        return isinstance(payload, tuple) and all(map(self._is_its_own, payload))

    def captured(self, value: Value) -> Value:
        """The value as a snapshot holds it. Play on the copy can go on."""
        value = left_by(value, self.source, self.sandbox)
        value[1].now()
        return value


class Lent(Snapshot[Data]):
    """A snapshot for one call of `moves` or the like. Its `data` is the search's own copy."""

    __slots__ = ("__weakref__", "_captured", "_own")

    def __init__(self, own: OwnCopy, value: Value) -> None:
        self._own: OwnCopy | None = own
        self._configuration, _, self._memory = value

    @property
    def data(self) -> Data:
        return super().data if self._own is None else self._own.data

    @property
    def _data(self) -> Any:
        """Capture the data on demand, which only such callers as `step` and `hash` need."""
        if self._own is not None and not hasattr(self, "_captured"):
            value = self._configuration, self._own.data, self._memory
            _, self._captured, self._memory = self._own.captured(value)
        return self._captured

    def detach(self) -> None:
        """Become an ordinary snapshot, since the function has kept it."""
        _, self._own = self._data, None


def left_by(after: Value, source: Captured, sandbox: Sandbox) -> Value:
    """The value that a snapshot holds of a what-if that ran on the copies in `sandbox`."""
    configuration, data, memory = after
    captured = source.after(sandbox, data, configuration.program.keeping)
    if type(captured) is Captured and configuration.program.deferrable and waiting_objects(memory):
        # An event that waits may name a card, which the snapshot knows by the live one.
        live = set(map(id, captured.capture.values()))
        originals = {key: each for key, each in sandbox.originals.items() if id(each) in live}
        memory = with_each_payload(memory, lambda each: with_copies(each, originals))
    return configuration, captured, memory


def is_plain(payload: object) -> bool:
    if type(payload) is Args:
        return all(map(passes_as_a_value, (*payload.args, *payload.kwargs.values())))
    return passes_as_a_value(payload)


def waiting_objects(memory: Memory) -> list[Any]:
    """The payloads of deferred and buffered events that a row could change."""
    payloads = [each for _, each in memory.held] + [t.payload for t in buffered(memory.timers)]
    return [each for each in payloads if not is_plain(each)]
