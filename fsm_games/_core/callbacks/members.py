"""What a name means on a class of data."""

import dis
import inspect
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache, partialmethod
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ..by_class import once_per_class
from .signatures import TAKES_ANYTHING, Signature, annotations_of, signature_of

MISSING: Any = object()
_COMPILED_FUNCTIONS = ("compiled_function", "cython_function_or_method")  # Nuitka's and Cython's
_IDLE_STEPS = ("RESUME", "NOP")


class Use(Enum):
    READ = auto()  # a field or a property
    METHOD = auto()  # it is bound to the data
    FUNCTION = auto()  # a static or class method, which gets the data as a table's callable does
    ASSIGNED = auto()  # only an instance has it, and its value tells whether to call it


class Member(NamedTuple):
    use: Use
    value: Any = MISSING  # as the class has it
    signature: Signature = Signature()
    is_fixed: bool = True  # False for a field's default, which an instance may have replaced

    @property
    def as_called(self) -> Signature:
        """The signature of what the data gives for the name."""
        return self.signature.without_data if self.use is Use.METHOD else self.signature

    @property
    def is_mock(self) -> bool:
        return is_a_mock_class(type(self.value))


def is_a_mock_class(kind: type) -> bool:
    return hasattr(kind, "assert_called_with")


class Members:
    def __init__(self, owner: type) -> None:
        self.owner = owner

    @cached_property
    def annotated(self) -> set[str]:
        return {name for base in self.owner.__mro__ for name in annotations_of(base)}

    @cached_property
    def assigned(self) -> set[str]:
        """The names that the class's own methods assign, as in `self.alive = True`."""
        return assigned_in(self.owner.__mro__)

    @property
    def public(self) -> list[str]:
        names = (*dir(self.owner), *self.annotated, *self.assigned)
        return [name for name in names if not name.startswith("_")]

    @property
    def is_open(self) -> bool:
        """Tell whether an instance may have attributes that its class gives no sign of."""
        owner = self.owner
        is_declared = self.annotated or self.assigned or not owner.__dictoffset__
        return hasattr(owner, "__getattr__") or not is_declared

    @property
    def is_frozen(self) -> bool:
        return is_frozen(self.owner)

    @property
    def advice(self) -> str:
        """The end of a message about an unknown name, since compiled methods may assign it."""
        kinds = {type(each).__name__ for base in self.owner.__mro__ for each in vars(base).values()}
        advice = "; a compiled class needs an annotation for each attribute, as in `alive: bool`"
        return "" if kinds.isdisjoint(_COMPILED_FUNCTIONS) else advice

    def find(self, name: str) -> Member | None:
        value = getattr(self.owner, name, MISSING)
        if value is MISSING:
            if name in self.annotated:
                return Member(Use.READ)
            return Member(Use.ASSIGNED) if name in self.assigned else None
        if not callable(value):
            return Member(Use.READ, value)
        if (mock := Member(Use.METHOD, value, TAKES_ANYTHING)).is_mock:
            return mock
        stored = inspect.getattr_static(self.owner, name, None)
        binds = hasattr(type(stored), "__get__") and not isinstance(
            stored, staticmethod | classmethod
        )
        use = Use.METHOD if binds and name not in self.annotated else Use.FUNCTION
        return Member(use, value, signature_of(value, data_first=True), name not in self.annotated)


def has_method(members: Members | None, name: str) -> bool:
    member = members and members.find(name)
    return bool(member and callable(member.value))


def is_a_stub(function: object) -> bool:
    """Tell whether a method is empty, or only raises, as those that `model_override` asks for."""
    if not isinstance(function, FunctionType):
        return False
    steps = [each for each in dis.get_instructions(function) if each.opname not in _IDLE_STEPS]
    if steps and steps[-1].opname == "RAISE_VARARGS":
        return set(function.__code__.co_names) <= {"NotImplementedError", "RuntimeError"}
    return all(
        each.opname.startswith(("LOAD_C", "RETURN")) and each.argval is None for each in steps
    )


def hashes_by_value(kind: type) -> bool:
    """Tell whether a class has its own hash, which in Python marks instances that do not change."""
    # Not by attribute: a `MagicMock` would answer with a new mock, and so on without end.
    method = next(vars(base)["__hash__"] for base in kind.__mro__ if "__hash__" in vars(base))
    return method is not None and method is not object.__hash__


@once_per_class
def is_frozen(kind: type) -> bool:
    """A tuple, or a class that dataclasses, attrs or pydantic has frozen."""
    return bool(
        issubclass(kind, tuple)
        or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
        or kind.__setattr__.__name__ == "_frozen_setattrs"
        or (
            hasattr(kind, "__pydantic_fields__") and getattr(kind, "model_config", {}).get("frozen")
        )
    )


def functions_in(value: object) -> Iterator[FunctionType]:
    if isinstance(value, property):
        candidates = [value.fget, value.fset]
    elif isinstance(value, cached_property | partialmethod):
        candidates = [value.func]
    else:
        candidates = [inspect.unwrap(value)] if isinstance(value, FunctionType) else []
    return (each for each in candidates if isinstance(each, FunctionType))


def assigned_in(classes: Iterable[type]) -> set[str]:
    """The attributes that the methods of these classes assign on `self`."""
    return set[str]().union(*map(_assigned_in_one, classes))


@once_per_class
def _assigned_in_one(kind: type) -> set[str]:
    return {name for value in vars(kind).values() for name in assigned_by(value)}


def returns_self(method: object) -> bool:
    """Tell whether a method has a `return self`."""
    if not isinstance(method, FunctionType):
        return False
    return any(
        loaded.opname.startswith("LOAD_FAST") and loaded.arg == 0 and step.opname == "RETURN_VALUE"
        for loaded, step in pairwise(dis.get_instructions(method))
    )


@lru_cache(maxsize=1024)
def rebinds_a_closure(code: CodeType) -> bool:
    """Tell whether a function assigns to a variable that it declares `nonlocal`."""
    steps = dis.get_instructions(code)
    return any(each.opname == "STORE_DEREF" and each.argval in code.co_freevars for each in steps)


def assigned_by(method: object) -> set[str]:
    codes = (function.__code__ for function in functions_in(method))
    return {name for code in codes for name in _assignments(code, *code.co_varnames[:1])}


def _assignments(code: CodeType, self_name: str = "") -> Iterator[str]:
    instructions = (each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG")
    for loaded, stored in pairwise(instructions):
        # Newer Pythons load two variables in one instruction.
        owner = loaded.argval[-1:] if isinstance(loaded.argval, tuple) else (loaded.argval,)
        if stored.opname == "STORE_ATTR" and owner == (self_name,):
            yield stored.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _assignments(constant, self_name)


@once_per_class
def cached_names(kind: type) -> frozenset[str]:
    """The names of a class's cached properties."""
    members = (pair for base in kind.__mro__ for pair in vars(base).items())
    return frozenset(name for name, each in members if isinstance(each, cached_property))
