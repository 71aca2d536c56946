"""A table's callbacks: each is checked once, and called from one place, `Callback.bind`."""

import ast
import warnings
from collections.abc import Callable
from types import CoroutineType
from typing import Any, NamedTuple, Protocol

from .._table.expressions import CONSTANTS, BadExpression, Role, names_in, parse, target_of
from .._table.names import FileText, Name, callback_name, key_of, quoted
from .._table.parts import Row
from .._table.problems import Problems, TableWarning
from .errors import add_note
from .evaluation import Evaluate, evaluator
from .members import MISSING, Member, Members, Use
from .payloads import Args, Event
from .signatures import TAKES_ANYTHING, Signature, is_async, signature_of, suspension_fault


class Subject(Protocol):
    """Whom a callback is called for."""

    data: Any

    @property
    def actor(self) -> Any: ...


Call = Callable[[Any, Any], Any]  # takes a subject and the payload


class CallContext(NamedTuple):
    """The occasion of a call, as far as it is known before the event comes."""

    place: str
    trigger: Name | None = None
    row: Row[Any] | None = None
    source: Name | None = None
    is_tick: bool = False


class UnusableCallback(Exception):
    """Its message goes after the callback's name."""


class Callback:
    """A callable, a name on the data, or an expression."""

    def __init__(
        self, declared: Any, role: Role, members: Members | None, hints: Problems, is_kept: bool
    ) -> None:
        self.declared = declared
        self.role = role
        self.name = callback_name(declared)
        self.member: Member | None = None  # for a name: as the data's class has it now
        self.members = members
        self._by_class: dict[type, Member] = {}
        self.evaluate: Evaluate | None = None
        self.signature = Signature()
        self.needs_payload = False
        self.changed_name: str | None = None  # for an update that sets it in place
        self.copies_data = False
        if not isinstance(declared, str):
            self._take(declared, signature_of(declared, data_first=True))
        elif self._is_a_name():
            self._take_name(hints)
        else:
            self._take_expression(is_kept)

    def _is_a_name(self) -> bool:
        is_word = self.name.isidentifier() and self.name not in (*CONSTANTS, *_KEYWORDS)
        return is_word or (self.members is not None and hasattr(self.members.owner, self.name))

    def _take(self, function: object, signature: Signature) -> None:
        if self.role is Role.TASK:
            if not is_async(function) and getattr(function, "__name__", "") != "<lambda>":
                raise UnusableCallback("is not async; for a plain callback, use on_enter")
        elif fault := suspension_fault(function):
            raise UnusableCallback(fault)
        actor = signature.keyword("actor")
        if actor and actor.default is actor.empty and self.role not in (Role.EFFECT, Role.TASK):
            raise UnusableCallback("needs the keyword 'actor'; only an effect gets 'actor'")
        self.signature, self.needs_payload = signature, signature.needs_payload

    def _take_name(self, hints: Problems) -> None:
        name, members = self.name, self.members
        if members is None:
            raise UnusableCallback("is a name, so the machine needs a type: Machine(table, MyData)")
        if name.startswith("__"):
            raise UnusableCallback("is private; a name may start with one underscore at most")
        if name.startswith("_") and isinstance(self.declared, FileText):
            raise UnusableCallback("is private; a table file can use only public names")
        self.member = members.find(name)
        if self.member is None:
            nearest = hints.hint(name, members.public)
            raise UnusableCallback(f"is not an attribute of {members.owner.__name__}{nearest}")
        if self.member.use is Use.READ and self.role not in (Role.GUARD, Role.LENGTH):
            raise UnusableCallback("is not a method; only a guard may name a field or a property")
        if callable(self.member.value) and not self.member.is_mock:
            if self.member.use is Use.METHOD and not self.member.signature.takes_data:
                raise UnusableCallback("must take self, or be a static method")
            self._take(self.member.value, self.member.signature)

    def _take_expression(self, is_kept: bool) -> None:
        try:
            tree = parse(self.name, self.role)
            self.evaluate = evaluator(tree, self.role, self.members, is_kept)
        except BadExpression as fault:
            raise UnusableCallback(str(fault)) from None
        self.needs_payload = "payload" in names_in(tree)
        if self.role is Role.UPDATE and not isinstance(tree, ast.expr):
            self.changed_name = target_of(tree) if is_kept else None
            self.copies_data = not is_kept

    def bind(self, context: CallContext, table_name: str) -> Call:
        """Return the function that calls this callback. An update's also stores the new data."""
        site = CallSite(self, context, table_name)
        with_nothing, on_data = site.with_nothing, site.on_data
        is_update = self.role is Role.UPDATE and not self.changed_name

        def call(subject: Subject, payload: Any) -> Any:
            data = subject.data
            try:
                if type(data) is with_nothing:
                    answer = data.named_attribute()
                elif on_data is not None:
                    answer = on_data(data)
                elif site.on_both is not None and type(payload) is not Args:
                    answer = site.on_both(data, payload)
                elif type(data) is site.with_payload and type(payload) is not Args:
                    answer = data.named_attribute(payload)
                elif type(data) is site.as_field:
                    answer = data.named_attribute
                else:
                    found, args, kwargs = site.arrange(subject, payload)
                    answer = found(*args, **kwargs)
            except Exception as error:
                add_note(error, site.note)
                raise
            if is_update:
                if answer is None or type(answer) is CoroutineType:
                    site.check(answer)
                subject.data = answer
            elif answer is not False and answer is not None and answer is not True:
                site.check(answer)
            return answer

        return _reading(self.name, call) if self.member else call

    def fetch(self, data: Any) -> tuple[Callable[..., Any], Signature]:
        """What to call for this data, and how."""
        if self.evaluate is not None:
            evaluate = self.evaluate
            return (lambda *, event: evaluate(data, event.payload)), _TAKES_EVENT
        if self.member is None:
            return self.declared, self.signature
        found, member = getattr(data, self.name), self.member_in(data.__class__)
        if member.use is Use.FUNCTION and getattr(found, "__self__", MISSING) is not data:
            return found, member.signature
        if member.use in (Use.METHOD, Use.FUNCTION):
            return found, member.signature._replace(takes_data=False)
        if member.use is Use.ASSIGNED and (callable(found) or self.role not in _READING_ROLES):
            return found, _signature_of_value(found, self.name)
        return (lambda: found), Signature()

    def member_in(self, owner: type) -> Member:
        """A subclass may override the name, and a patch may come and go."""
        assert self.member is not None
        member = self._by_class.get(owner)
        if member is not None and member.value == getattr(owner, self.name, MISSING):
            return member
        member = Members(owner).find(self.name) or Member(Use.ASSIGNED)
        if member.is_mock:  # it is called as what it stands for would be
            real = self._by_class.get(owner, self.member)
            return real if callable(real.value) else member
        if not hasattr(owner, "assert_called_with"):  # each mock has a class of its own
            self._by_class[owner] = member
        return member


class CallSite:
    """A callback at one place in a table: the ways to call it, and what to say if it fails."""

    def __init__(self, callback: Callback, context: CallContext, table_name: str) -> None:
        self._callback = callback
        self._context = context
        self._table_name = table_name
        # The commonest callbacks get a short way. For a name, it holds for data of one class.
        # A function that goes by another name may be a patch, whose signature will not last.
        signature, member = callback.signature, callback.member
        owner: Any = callback.members.owner if member and callback.members else None
        is_method = member and member.use is Use.METHOD and _is_named(member.value, callback.name)
        self.with_nothing = owner if is_method and signature.is_bare else None
        self.with_payload = owner if is_method and signature.takes_just_a_payload else None
        self.as_field = owner if member and member.use is Use.READ else None
        function = callback.declared if not member and signature.takes_data else None
        self.on_data = function if signature.is_bare else None
        self.on_both = callback.evaluate or (function if signature.takes_just_a_payload else None)

    @property
    def _what(self) -> str:
        return f"{self._context.place}: {self._callback.role.value} {quoted(self._callback.name)}"

    @property
    def note(self) -> str:
        return f"In the table{f' {self._table_name!r}' if self._table_name else ''}, {self._what}"

    def arrange(
        self, subject: Subject, payload: Any
    ) -> tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]:
        context = self._context
        function, signature = self._callback.fetch(subject.data)
        args, kwargs = signature.arguments(payload, context.is_tick)
        if signature.keyword("event"):
            kwargs["event"] = Event(context.trigger, payload, context.row, context.source)
        if signature.keyword("actor") and self._callback.role in (Role.EFFECT, Role.TASK):
            kwargs["actor"] = subject.actor
        return function, (subject.data, *args) if signature.takes_data else args, kwargs

    def check(self, answer: Any) -> None:
        if answer is None:
            raise TypeError(
                f"{self._what} returned None; it must return the new data "
                "(to change mutable data in place, use an effect such as `after`)"
            )
        if type(answer) is CoroutineType and self._callback.role not in (Role.EFFECT, Role.TASK):
            answer.close()
            raise TypeError(
                f"{self._what} returned a coroutine, but a step runs to its end at once; "
                "do async work in a state's `task`"
            )


_KEYWORDS = ("payload", "True", "False", "None")
_READING_ROLES = (Role.GUARD, Role.LENGTH)
_TAKES_EVENT = signature_of(lambda *, event: None, data_first=False)


def _is_named(function: object, name: str) -> bool:
    return getattr(function, "__name__", None) == name and not hasattr(function, "mock")


def _signature_of_value(value: Any, name: str) -> Signature:
    if not callable(value):
        raise TypeError(f"{name!r} is {value!r:.60}, which cannot be called")
    is_mock = Member(Use.ASSIGNED, value).is_mock
    return TAKES_ANYTHING if is_mock else signature_of(value, data_first=False)


def _reading(name: str, call: Call) -> Call:
    """Make `data.named_attribute` in `call` read `name`.

    It is `getattr(data, name)` in all but speed: Python caches what an attribute written in the
    code finds, and makes no bound method for it, which takes a quarter off a whole event.
    """
    code = call.__code__
    names = [key_of(name) if each == "named_attribute" else each for each in code.co_names]
    call.__code__ = code.replace(co_names=tuple(map(str, names)))
    return call


def warning_where_stock_differs(call: Call, wanted: bool, what: str) -> Call:
    def checked(subject: Subject, payload: Any) -> Any:
        answer = call(subject, payload)
        if bool(answer) is wanted and answer != wanted:
            cause = f"answered {answer!r:.60}, which passes here; stock wants exactly {wanted}"
            warnings.warn(f"{what} {cause}", TableWarning, stacklevel=1)
        return answer

    return checked
