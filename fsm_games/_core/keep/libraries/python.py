"""Python's own types."""

import gc
import types
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from ...callbacks.members import rebinds_a_closure
from ..layouts import (
    CONSTANT,
    QUEUE,
    RESOURCE,
    UNKNOWN,
    Codec,
    Layout,
    Types,
    each_of,
    never_copied,
)
from ..parts import Keyed, Listed, Numbers, Part, Pointed, Unordered

# Containers


def _container(kind: Any, base: Any) -> Layout:
    part: Part = Keyed(base) if issubclass(base, dict) else Listed(base, kind is base)
    part = Unordered(base, kind is base) if base in (set, frozenset) else part
    if base in (tuple, frozenset):
        return Layout((part,), rebuild=_new_tuple, is_frozen=True)

    def with_its_setting(value: Any) -> Any:
        setting = ((), value.maxlen) if base is deque else (value.default_factory,)
        base.__init__(blank := base.__new__(kind), *setting)
        return blank

    return Layout((part,), with_its_setting if base in (deque, defaultdict) else None)


def _new_tuple(value: Any, items: tuple[Any, ...]) -> Any:
    base: Any = tuple if isinstance(value, tuple) else frozenset
    new = base.__new__(type(value), items)
    getattr(new, "__dict__", {}).update(getattr(value, "__dict__", {}))
    return new


def _scalar(kind: Any, base: Any) -> Layout:
    """A subclass of `str` or of a number is a constant, except for its attributes."""
    if not kind.__dictoffset__:
        return CONSTANT
    part = Numbers(lambda value: base.__getnewargs__(value), lambda *_: None)
    return Layout(
        (part,), lambda value: base.__new__(kind, *base.__getnewargs__(value)), deciding=_nothing
    )


def _nothing(_value: object) -> Iterable[Any]:
    return ()


def _empty(kind: Any, base: Any) -> Callable[[Any], Any]:
    """How to make an empty value with its base's constructor, and not with the user's."""

    def blank(_value: object) -> Any:
        base.__init__(new := base.__new__(kind))
        return new

    return blank


def _random(_kind: type, _base: type) -> Layout:
    return Layout(
        (Numbers(lambda dice: dice.getstate(), lambda dice, state: dice.setstate(state)),)
    )


def _array(kind: Any, base: Any) -> Layout:
    def put(array: Any, content: Any) -> None:
        base.__setitem__(array, slice(None), content)

    codec = Codec(lambda each: [each.typecode, each.tolist()], lambda kind, saved: kind(*saved))
    part = Numbers(base.__copy__, put, repr)
    return Layout((part,), lambda array: base.__new__(kind, array.typecode), codec=codec)


def _buffer(kind: Any, base: Any) -> Layout:
    """A `StringIO` or a `BytesIO`."""

    def get(buffer: Any) -> Any:
        return () if buffer.closed else base.__getstate__(buffer)[:-1]

    def put(buffer: Any, content: Any) -> None:
        if content and not buffer.closed:
            base.__setstate__(buffer, (*content, None))

    def read(_kind: type, saved: list[Any]) -> Any:
        put(buffer := kind(), saved)
        return buffer

    return Layout((Numbers(get, put),), _empty(kind, base), codec=Codec(get, read))


def _ordered_queue(kind: Any, base: Any) -> Layout:
    """A `PriorityQueue` or a `LifoQueue` orders a game's turns. Its locks are its own."""

    def read(_kind: type, saved: list[Any]) -> Any:
        turns = base()
        turns.maxsize, turns.queue, turns.unfinished_tasks = saved
        return turns

    return Layout(
        blank=_empty(kind, base),
        codec=Codec(lambda turns: [turns.maxsize, turns.queue, turns.unfinished_tasks], read),
        hidden=frozenset(["mutex", "not_empty", "not_full", "all_tasks_done"]),
    )


# Functions. A closure or a method of a copy must lead to the copy.


def _bound_to(call: Any) -> tuple[Any, ...]:
    if type(call) is partial:
        return call.func, *call.args, *call.keywords.values()
    return (call.__self__,)


def _rebound(call: Any, items: tuple[Any, ...]) -> Any:
    if type(call) is partial:
        count = 1 + len(call.args)
        keywords = dict(zip(call.keywords, items[count:], strict=True))
        return partial(items[0], *items[1:count], **keywords)
    if type(call) is types.MethodType:
        return types.MethodType(call.__func__, *items)
    return getattr(items[0], call.__name__)


def _closed_over(function: Any) -> tuple[Any, ...]:
    """A function that was defined by name, at the top of a module or a class, is a constant."""
    if "<" not in function.__qualname__:
        return ()
    keywords = function.__kwdefaults__ or {}
    return *(function.__closure__ or ()), *(function.__defaults__ or ()), *keywords.values()


def _with_closure(function: Any, items: tuple[Any, ...]) -> Any:
    cells = len(function.__closure__ or ())
    defaults = cells + len(function.__defaults__ or ())
    new = types.FunctionType(
        function.__code__, function.__globals__, None, items[cells:defaults], items[:cells]
    )
    new.__kwdefaults__ = dict(zip(function.__kwdefaults__ or (), items[defaults:], strict=True))
    new.__qualname__, new.__dict__ = function.__qualname__, function.__dict__
    return new


class _Cell(Part):
    """A variable of a closure. Its content is empty until the variable is set."""

    def read(self, values: list[Any]) -> list[Any]:
        return [tuple(gc.get_referents(cell)) for cell in values]

    def write(self, value: Any, content: Any) -> None:
        for each in content:
            value.cell_contents = each


def _what_a_function_holds(function: Any) -> Iterable[Any]:
    items = _closed_over(function)
    if items and rebinds_a_closure(function.__code__):
        return items
    return [v for e in items for v in (gc.get_referents(e) if type(e) is types.CellType else [e])]


# What points at a value that it does not own


def _referent(pointer: Any) -> tuple[Any, ...]:
    if type(pointer) not in weakref.ProxyTypes:
        return (weakref.ReferenceType.__call__(pointer),)
    try:
        return (pointer.__repr__.__self__,)
    except ReferenceError:
        return (None,)


def _repointed(pointer: Any, items: tuple[Any, ...]) -> Any:
    if type(pointer) is weakref.WeakMethod:
        return weakref.WeakMethod(types.MethodType(pointer().__func__, *items))  # type: ignore[union-attr]
    return (weakref.proxy if type(pointer) in weakref.ProxyTypes else weakref.ref)(*items)


class _WeakItems(Unordered):
    is_a_link = True


def _weak_set(kind: Any, base: Any) -> Layout:
    return Layout((_WeakItems(base, False),), _empty(kind, base), hidden=_attributes_of_a_new(base))


@lru_cache
def _attributes_of_a_new(base: type) -> frozenset[str]:
    return frozenset(vars(base()))


def _viewed(view: Any) -> tuple[Any, ...]:
    return tuple(gc.get_referents(view))


def _new_view(view: Any, items: tuple[Any, ...]) -> Any:
    if type(view) is types.MappingProxyType:
        return types.MappingProxyType(*items)
    return getattr(items[0], type(view).__name__.rpartition("_")[2])()


_CALL = Layout((Pointed(_bound_to),), rebuild=_rebound, is_frozen=True)
_WEAK = Layout((Pointed(_referent, is_a_link=True),), rebuild=_repointed)
_WEAK_DICT = Layout(why_no_copy=never_copied("is a weak dictionary, which a copy would get wrong"))
_FUNCTION = Layout((Pointed(_closed_over),), rebuild=_with_closure, deciding=_what_a_function_holds)
_PROXY = Layout((Pointed(_viewed, is_a_link=True),), rebuild=_new_view, deciding=_nothing)
_LOCKS = "Lock Event Condition Semaphore Barrier"

SAVED_FROM = ("array", "io", "queue")
TYPES: Types = {
    "builtins": {
        **each_of("list tuple set frozenset dict bytearray", _container),
        **each_of("str int float bytes", _scalar),
        **each_of("type module slice property ellipsis NotImplementedType code", CONSTANT),
        **each_of("method_descriptor wrapper_descriptor staticmethod classmethod", CONSTANT),
        **each_of("method builtin_function_or_method method-wrapper", _CALL),
        **each_of(
            "dict_keys dict_values dict_items", Layout((Pointed(_viewed),), rebuild=_new_view)
        ),
        "mappingproxy": _PROXY,
        "function": _FUNCTION,
        "cell": Layout((_Cell(),), lambda _: types.CellType()),
    },
    "collections": each_of("deque OrderedDict defaultdict", _container),
    "types": {"SimpleNamespace": Layout()},
    "functools": {"partial": _CALL, "_lru_cache_wrapper": CONSTANT},
    "weakref": {
        **each_of("ReferenceType ProxyType CallableProxyType", _WEAK),
        **each_of("WeakKeyDictionary WeakValueDictionary", _WEAK_DICT),
    },
    "_weakrefset": {"WeakSet": _weak_set},
    "random": {"SystemRandom": CONSTANT, "Random": _random},
    "array": {"array": _array},
    "enum": {"Enum": CONSTANT},
    "numbers": {"Rational": CONSTANT},
    "zoneinfo": {"ZoneInfo": CONSTANT},
    "unittest": {"_SentinelObject": CONSTANT},
    # These may be memory that a library in C goes on using.
    "_ctypes": each_of("_SimpleCData Array Structure Union _Pointer", UNKNOWN),
    "queue": {**each_of("PriorityQueue LifoQueue", _ordered_queue), "Queue": QUEUE},
    "_queue": {"SimpleQueue": QUEUE},
    "_io": {**each_of("StringIO BytesIO", _buffer), "_IOBase": RESOURCE},
    "asyncio": {
        "Queue": QUEUE,
        **each_of(f"{_LOCKS} AbstractEventLoop AbstractServer BaseTransport", RESOURCE),
        **each_of("Future Handle TaskGroup StreamReader StreamWriter", RESOURCE),
    },
    "multiprocessing": {
        **each_of("Queue SimpleQueue", QUEUE),
        **each_of("BaseProcess Pool SemLock Event Condition _ConnectionBase", RESOURCE),
    },
    **{
        package: each_of(names, RESOURCE)
        for package, names in {
            "_asyncio": "Future",
            "_curses": "window",
            "_socket": "socket",
            "_thread": "lock RLock _local",
            "concurrent": "Executor Future",
            "logging": "Logger LoggerAdapter Handler",
            "mmap": "mmap",
            "selectors": "BaseSelector",
            "socketserver": "BaseServer",
            "sqlite3": "Connection Cursor",
            "ssl": "SSLContext",
            "subprocess": "Popen",
            "tempfile": "_TemporaryFileWrapper TemporaryDirectory",
            "threading": f"{_LOCKS} Thread _RLock",
            "tkinter": "Misc Image Variable Font",
        }.items()
    },
}
