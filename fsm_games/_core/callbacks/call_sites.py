"""A callback at one place in a table: how to call it there, and what to say if it fails."""

import keyword
import unicodedata
from types import CoroutineType
from typing import Any, NamedTuple

from ..._table.expressions import Role
from ..._table.names import Name, quoted
from ..._table.parts import Row
from ..globals.finder import Reachable
from ..globals.what_if import ONLY_REAL_PLAY, refuse_if_tied
from ..keep.values import note_as_an_object, passes_as_a_value
from ..timers.stopwatch import elapsed_in
from .callback import WITH_RNG, Callback
from .members import Member, Use, is_a_mock_class
from .payloads import Args, Event
from .signatures import RETURNED_A_COROUTINE, Signature
from .source import Lines, Spelling, call_lines, function_of
from .subject import Call, Subject

_MOST_USUAL = 256  # patches and mocks come and go, and must not pile up
_WITH_ACTOR = (Role.EFFECT, Role.TASK)


class CallContext(NamedTuple):
    """The occasion of a call, as far as it is known before the event comes."""

    place: str
    trigger: Name | None = None
    row: Row | None = None
    source: Name | None = None
    is_tick: bool = False
    timed: str | None = None  # the state that `elapsed` is about
    has_left_it: bool = False
    is_live: bool = True  # False in a what-if, which works on copies and so undoes nothing


def bind(callback: Callback, context: CallContext, table_name: str) -> Call:
    """Return the function that calls a callback. An update's also stores the new data."""
    if (key := (context.is_tick, context.is_live)) not in callback.texts:
        spelling = _spelling(callback, callback.member, context.is_tick)
        is_update = callback.role is Role.UPDATE and not callback.changed_name
        text = call_lines(spelling, callback.role, is_update, context.is_live)
        callback.texts[key] = spelling, text, set()
    spelling, text, usual = callback.texts[key]
    values: dict[str, Any] = {"site": CallSite(callback, context, table_name, spelling, usual)}
    if callback.member is None:
        values["function"] = callback.evaluate or callback.declared
    else:
        values["usual"] = usual
        if spelling is not None and spelling.method:
            values["own"] = callback.member.value
    return function_of(Lines(text, values))


class CallSite:
    """One callback at one place in a table. `call` serves any callback and any class of data.

    The usual call is also spelt out as source, by running the same rules on placeholders. It is
    used for each method or class in `usual`, which `call` fills as it finds those that read alike.
    """

    __slots__ = ("_callback", "_spelling", "_table_name", "_usual", "context")

    def __init__(
        self,
        callback: Callback,
        context: CallContext,
        table_name: str,
        spelling: Spelling | None,
        usual: set[object],
    ) -> None:
        self._callback = callback
        self.context = context
        self._table_name = table_name
        self._spelling = spelling
        self._usual = usual

    def call(self, run: Subject, payload: object) -> Any:
        callback, data = self._callback, run.data
        function, signature, member = callback.fetch(data)
        if type(payload) is not Args and member is not None and self._spelling is not None:
            self._learn(type(data), member)
        args, kwargs = signature.arguments(payload, self.context.is_tick)
        if signature.takes_event:
            kwargs["event"] = self.event(payload)
        if signature.takes_actor and callback.role in _WITH_ACTOR:
            kwargs["actor"] = run.actor
        if signature.takes_elapsed and "elapsed" not in kwargs:
            kwargs["elapsed"] = self.elapsed(run)
        if signature.takes_rng and callback.role in WITH_RNG and "rng" not in kwargs:
            kwargs["rng"] = run.new_rng()
        return (
            function(data, *args, **kwargs) if signature.takes_data else function(*args, **kwargs)
        )

    def event(self, payload: object) -> Event:
        context = self.context
        return Event(context.trigger, payload, context.row, context.source)

    def elapsed(self, run: Subject) -> float:
        if self.context.has_left_it:
            return run.source_time
        return elapsed_in(run, self.context.timed or "")

    def _learn(self, kind: type, member: Member) -> None:
        key = member.value if member.use in (Use.METHOD, Use.FUNCTION) else kind
        if type(key).__hash__ is None or key in self._usual or is_a_mock_class(kind):
            return
        is_the_classes_own = key is kind or key == getattr(kind, self._callback.name, None)
        if (
            is_the_classes_own
            and _spelling(self._callback, member, self.context.is_tick) == self._spelling
        ):
            if len(self._usual) >= _MOST_USUAL:
                self._usual.clear()
            self._usual.add(key)

    @property
    def _what(self) -> str:
        return f"{self.context.place}: {self._callback.role.value} {quoted(self._callback.name)}"

    @property
    def note(self) -> str:
        return f"In the table{f' {self._table_name!r}' if self._table_name else ''}, {self._what}"

    def new_data(self, run: Subject, answer: Any) -> Any:
        """The data after an update that gave `answer`."""
        data = run.data
        if type(answer) is CoroutineType:
            self.refuse_coroutine(answer)
        if passes_as_a_value(data):
            if answer is not None:
                return answer
            cause = f"the data is a {type(data).__name__} that cannot change in place"
            raise TypeError(f"{self._what} returned None; {cause}, so it must return the new data")
        note_as_an_object(type(data))
        if answer is None or answer is data or Member(Use.ASSIGNED, answer).is_mock:
            return data
        members = self._callback.members
        is_alike = isinstance(answer, (type(data), members.owner) if members else type(data))
        if is_alike and run.attribute is None:
            return answer
        raise TypeError(
            f"{self._what} returned {answer!r:.60}, which cannot take the place of this "
            f"{type(data).__name__}; an update that changes its object returns None or self"
        )

    def refuse_coroutine(self, answer: Any) -> None:
        answer.close()
        raise TypeError(f"{self._what} {RETURNED_A_COROUTINE}")


def skipped_effect(callback: Callback, context: CallContext, is_on_values: bool) -> Call | None:
    """What a what-if does in place of an effect that might matter: it refuses to go on."""
    takes_actor = callback.signature.takes_actor
    if not takes_actor and (is_on_values or not callback.is_given_the_data):
        reach = None if is_on_values else Reachable().add_callback(callback.declared, context.place)
        if reach is None or not reach.variables:
            return None
        return lambda run, _: refuse_if_tied(reach, run.loop.source)  # type: ignore[attr-defined]
    what = f"{context.place}: the effect {quoted(callback.name)}"

    def refuse(run: Any, _payload: object) -> None:
        if run.loop.is_imagined and (takes_actor or not passes_as_a_value(run.data)):
            if run.program.tracking:
                raise ValueError(f"{what} may change the model, {ONLY_REAL_PLAY}")
            given = "the actor" if takes_actor else f"the {type(run.data).__name__}"
            raise ValueError(
                f"{what} is given {given}, and may change the game. initial, step, replay, "
                "analysis and bots run no effects, so they cannot tell what happens. Either:\n"
                "  - if it changes what the rules read, make it an update, as in "
                f"Row(..., update={callback.name!r}); or\n"
                "  - if your effects only draw, play sounds or log, and send no event, say so "
                "with Machine(..., cosmetic_effects=True)."
            )

    return refuse


def _spelling(callback: Callback, member: Member | None, is_tick: bool) -> Spelling | None:
    """The source of a callback's usual call, or None if it must be worked out at each call."""
    name, role = callback.name, callback.role
    if callback.evaluate is not None:
        given = "(payload, site_#.elapsed(run))" if callback.reads_elapsed else "payload"
        return Spelling(f"function_#(data, {given})")
    if member is None:
        return _spelt_call("function_#", callback.signature, callback, is_tick)
    if not _can_be_source(name) or member.is_mock:
        return None
    if member.use is Use.READ or (member.use is Use.ASSIGNED and role in (Role.GUARD, Role.LENGTH)):
        return Spelling(
            f"data.{name}", ("type(data) in usual_#",), None, member.use is Use.ASSIGNED
        )
    if member.use is Use.ASSIGNED or not member.is_fixed:
        return None
    return _spelt_call(f"data.{name}", member.as_called, callback, is_tick)._replace(method=name)


def _spelt_call(function: str, signature: Signature, callback: Callback, is_tick: bool) -> Spelling:
    role = callback.role

    def spelt(payload: str | None) -> str:
        args, kwargs = signature.arguments(payload, is_tick)
        if signature.takes_event:
            kwargs["event"] = "site_#.event(payload)"
        if signature.takes_actor and role in _WITH_ACTOR:
            kwargs["actor"] = "run.actor"
        if signature.takes_elapsed:
            kwargs["elapsed"] = "site_#.elapsed(run)"
        if signature.takes_rng and role in WITH_RNG:
            kwargs["rng"] = "run.new_rng()"
        values = [*["data"] * signature.takes_data, *(each or "payload" for each in args)]
        return f"{function}({', '.join([*values, *map('='.join, kwargs.items())])})"

    call = spelt("payload")
    if not is_tick and spelt(None) != call:
        call = f"{spelt(None)} if payload is None else {call}"
    ours = {"event", "actor"} if role in _WITH_ACTOR else {"event"}
    takes_values = signature.positional or signature.any_positional or signature.any_keyword
    may_get_args = not is_tick and (takes_values or signature.names - ours)
    return Spelling(call, ("type(payload) is not Args",) if may_get_args else ())


def _can_be_source(name: str) -> bool:
    is_as_python_reads_it = unicodedata.normalize("NFKC", name) == name
    return name.isidentifier() and not keyword.iskeyword(name) and is_as_python_reads_it


def as_transitions_judges(call: Call, wanted: bool) -> Call:
    """Wrap a guard so that only True passes, or for `unless` only False."""
    return lambda run, payload: wanted if call(run, payload) == wanted else not wanted
