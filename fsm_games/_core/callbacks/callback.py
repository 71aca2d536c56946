"""A table's callbacks, each checked once."""

import ast
import math
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any

from ..._table.expressions import CONSTANTS, BadExpression, Role, names_in, parse, target_of
from ..._table.forms import GuardForm, guard_form
from ..._table.names import FileText, callback_name
from ..._table.problems import Problems
from .evaluation import Evaluate, evaluator
from .members import MISSING, Member, Members, Use, has_method, is_a_mock_class
from .signatures import TAKES_ANYTHING, Signature, is_async, signature_of, suspension_fault

WITH_RNG = (Role.UPDATE, Role.EFFECT)


class UnusableCallback(Exception):
    """A callback cannot be run. The message is the end of a sentence that starts with its name."""


class Callback:
    """A callable, a name on the data, or an expression."""

    def __init__(self, declared: Any, role: Role, members: Members | None, hints: Problems) -> None:
        self.declared = declared
        self.role = role
        self.name = callback_name(declared)
        self.member: Member | None = None  # for a name: as the data's class has it now
        self.members = members
        self._by_class: dict[type, Member] = {}
        self.evaluate: Evaluate | None = None
        self.signature = Signature()
        self.needs_payload = False
        self.payload_fields: list[str] = []  # those that an expression reads
        self.changed_name: str | None = None  # for an update that sets it in place
        self.runs_code = False  # of the user's own, which may reach anywhere
        self.texts: dict[object, Any] = {}  # its source for each kind of call, once it is written
        self.reads_elapsed = False
        self.form = form = guard_form(declared)
        self.amount: Callback | None = None  # what the form reads from the data
        if form is not None:
            self._take_form(form, hints)
        elif not isinstance(declared, str):
            self._take(declared, signature_of(declared, data_first=True))
        elif self._is_a_name():
            self._take_name(hints)
        else:
            self._take_expression()

    def _take_form(self, form: GuardForm, hints: Problems) -> None:
        if has_method(self.members, form.word):
            raise self._clash(form.word)
        if self.role is not Role.GUARD:
            raise UnusableCallback("is a guard form, so it goes under conditions")
        if isinstance(form.amount, str):
            self.amount = amount = Callback(form.amount, Role.GUARD, self.members, hints)
            self.reads_elapsed, self.runs_code = amount.reads_elapsed, amount.runs_code
            if form.word == "weight":
                self.signature, self.needs_payload = amount.signature, amount.needs_payload
        elif not 0 <= form.amount < math.inf:
            raise UnusableCallback("takes a number, 0 or more, or a name in the data")

    def _clash(self, word: str) -> UnusableCallback:
        assert self.members is not None
        theirs = f"{self.members.owner.__name__}.{word}"
        return UnusableCallback(f"uses {word}, a word of the table's own; rename {theirs}")

    def _note_elapsed(self, is_read: bool) -> None:
        if is_read and self.members is not None and self.members.find("elapsed"):
            raise self._clash("elapsed")
        self.reads_elapsed = is_read

    def _is_a_name(self) -> bool:
        if self.name == "elapsed":
            return False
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
        rng = signature.keyword("rng")
        if rng and rng.default is rng.empty and self.role not in WITH_RNG:
            raise UnusableCallback("needs the keyword 'rng'; only an update or an effect gets it")
        self.signature, self.needs_payload = signature, signature.needs_payload
        self.runs_code = True
        self._note_elapsed(signature.takes_elapsed)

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
            nearest = hints.hint(name, members.public) + members.advice
            raise UnusableCallback(f"is not an attribute of {members.owner.__name__}{nearest}")
        if self.member.use is Use.READ and self.role not in (Role.GUARD, Role.LENGTH):
            raise UnusableCallback("is not a method; only a guard may name a field or a property")
        self.runs_code = self.member.value is not MISSING or self.member.use is Use.ASSIGNED
        if callable(self.member.value) and not self.member.is_mock:
            if self.member.use is Use.METHOD and not self.member.signature.takes_data:
                raise UnusableCallback("must take self, or be a static method")
            self._take(self.member.value, self.member.signature)

    def _take_expression(self) -> None:
        try:
            tree = parse(self.name, self.role)
            self._note_elapsed("elapsed" in names_in(tree))
            self.evaluate = evaluator(tree, self.role, self.members, self.reads_elapsed)
        except BadExpression as fault:
            raise UnusableCallback(str(fault)) from None
        self.needs_payload = "payload" in names_in(tree)
        reads = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
        self.payload_fields = [each.attr for each in reads if ast.unparse(each.value) == "payload"]
        if self.role is Role.LENGTH and self.reads_elapsed:
            raise UnusableCallback("reads elapsed, which is always 0 when a timeout starts")
        if self.role is Role.UPDATE and not isinstance(tree, ast.expr):
            is_in_place = self.members is not None and not self.members.is_frozen
            self.changed_name = target_of(tree) if is_in_place else None
        calls = (node.func for node in ast.walk(tree) if isinstance(node, ast.Call))
        self.runs_code = any(has_method(self.members, ast.unparse(each)) for each in calls)

    @property
    def is_given_the_data(self) -> bool:
        is_a_method = self.member is not None and self.member.use is not Use.FUNCTION
        return is_a_method or self.evaluate is not None or self.signature.takes_data

    def fetch(self, data: Any) -> tuple[Callable[..., Any], Signature, Member | None]:
        """What to call for this data, and how. An expression is never called this way."""
        if self.member is None:
            return self.declared, self.signature, None
        found, member = getattr(data, self.name), self._by_class.get(data.__class__)
        if member is None or member.value is not getattr(data.__class__, self.name, MISSING):
            member = self.member_in(data.__class__)
        if member.use is _METHOD:
            return found, member.signature.without_data, member
        if member.use is Use.FUNCTION:
            is_bound = getattr(found, "__self__", MISSING) is data
            return found, member.signature.without_data if is_bound else member.signature, member
        if member.use is Use.ASSIGNED and (callable(found) or self.role not in _READING_ROLES):
            return found, _signature_of_value(found, self.name), member
        return (lambda: found), _TAKES_NOTHING, member

    def member_in(self, owner: type) -> Member:
        """Look the name up on this class, which may override it or have been patched."""
        assert self.member is not None
        member = self._by_class.get(owner)
        if member is not None and member.value == getattr(owner, self.name, MISSING):
            return member
        member = Members(owner).find(self.name) or Member(Use.ASSIGNED)
        if member.is_mock:  # it is called as what it stands for would be
            real = self._by_class.get(owner, self.member)
            return real if callable(real.value) else member
        if not is_a_mock_class(owner):  # each mock has a class of its own
            self._by_class[owner] = member
        return member


_KEYWORDS = ("payload", "True", "False", "None")
_READING_ROLES = (Role.GUARD, Role.LENGTH)
_METHOD = Use.METHOD  # reading a member off an Enum class is slow in Python 3.11
_TAKES_NOTHING = Signature()


def _signature_of_value(value: Any, name: str) -> Signature:
    if not callable(value):
        raise TypeError(f"{name!r} is {value!r:.60}, which cannot be called")
    is_mock = Member(Use.ASSIGNED, value).is_mock
    if is_mock:
        return TAKES_ANYTHING
    code = getattr(value, "__func__", value)
    if type(code) is not FunctionType or code.__closure__:  # to cache it would keep its data alive
        return signature_of(value, data_first=False)
    return _signature_of_function(code, code is not value)


@lru_cache(maxsize=1024)
def _signature_of_function(function: Callable[..., Any], is_bound: bool) -> Signature:
    return signature_of(function, data_first=is_bound).without_data
