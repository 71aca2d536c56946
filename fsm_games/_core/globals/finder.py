"""Find the globals that some code reaches by name. It never looks into a library's code."""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial, partialmethod
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from ..callbacks.members import MISSING, is_a_mock_class
from ..keep.ownership import is_own, is_own_module
from ..keep.parts import ATOMS
from ..keep.walk import Walk
from .bytecode import ANY_ATTRIBUTE, NameUse, read
from .dice import module_of_dice

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__attrs_post_init__", "model_post_init")
_NO_RULES = ("__repr__", "__str__", "__del__", "__reduce__", "__deepcopy__", "__init_subclass__")
_ANNOTATIONS = ("__annotate__", "__annotate_func__")  # functions, from Python 3.14
_WRAPPERS = ("__func__", "__wrapped__", "func", "fget", "fset")
_CODE = (
    FunctionType, MethodType, ModuleType, type, staticmethod, classmethod, property, partial,
    cached_property, partialmethod,
)  # fmt: skip


class Variable(NamedTuple):
    """A variable of a module, a class or a closure; or the object that a callback is bound to."""

    holder: Any  # a module's namespace, a class, or a cell
    name: str
    place: str  # of the first callback that reaches it

    @property
    def label(self) -> str:
        """Its name in messages and in `ignore=`."""
        return f"{self.holder.__name__}.{self.name}" if isinstance(self.holder, type) else self.name

    @property
    def address(self) -> str | None:
        """A name that means the same in another process, if it has one."""
        if isinstance(self.holder, type):
            return f"{self.holder.__module__}:{self.holder.__qualname__}.{self.name}"
        return None if type(self.holder) is CellType else f"{self.holder['__name__']}:{self.name}"

    def get(self) -> Any:
        if type(self.holder) is not CellType:
            names = self.holder if type(self.holder) is dict else vars(self.holder)
            return names.get(self.name, MISSING)
        with suppress(ValueError):  # it has not been set
            return self.holder.cell_contents
        return MISSING

    def set(self, value: object) -> None:
        holder, name = self.holder, "cell_contents" if type(self.holder) is CellType else self.name
        if type(holder) is dict:
            holder.pop(name) if value is MISSING else holder.update({name: value})
        else:
            delattr(holder, name) if value is MISSING else setattr(holder, name, value)


class Reachable:
    """All that some code may reach by name.

    Which method a call runs is known only when it runs, so each method of that name counts, in each
    class that has been met. With `all_methods`, the others do too. With `constructors`, so do those
    of the classes that the code calls.
    """

    def __init__(self, all_methods: bool = False, constructors: bool = True) -> None:
        self._all_methods, self._constructors = all_methods, constructors
        self.variables: dict[tuple[int, str], Variable] = {}
        self.attributes: dict[str, float] = {}  # each that the code uses, with its depth
        self.code: dict[int, Any] = {}  # the own functions and classes that it names
        self.dice: set[str] = set()  # the modules whose shared generator it draws from
        self.changed: set[tuple[int, str]] = set()  # the variables that it plainly changes
        self.is_inert = False  # a `Watch` has found that it can change no global
        self._depths: dict[tuple[int, str], float] = {}
        self._stored: dict[type | None, set[str]] = defaultdict(set)
        self._namespaces: dict[Any, None] = {}  # classes, and modules that were passed around
        self._seen: set[tuple[int, bool]] = set()
        self._kinds: list[tuple[Variable, type]] = []
        self._place = ""

    def assigns(self, kind: type, name: str) -> bool:
        """Tell whether the code may assign this attribute of an object of this class."""
        return not self.assigned_names(kind).isdisjoint((name, ANY_ATTRIBUTE))

    def assigned_names(self, kind: type) -> set[str]:
        return set[str]().union(*(self._stored.get(each, ()) for each in (None, *kind.__mro__)))

    @property
    def is_stale(self) -> bool:
        """Tell whether a variable that was empty has been set, to what we have not read."""
        return any(type(each.get()) is not kind for each, kind in self._kinds)

    # Where to start

    def add_callback(self, callback: object, place: str = "") -> Reachable:
        """Add a callable, or the name or the expression that stands for one."""
        self._place = place
        if isinstance(callback, str):
            self.attributes |= dict.fromkeys(re.findall(r"\w+", callback), 0)
        else:
            self._add_object(callback)
        return self._settled()

    def add_contents(self, classes: Iterable[type], functions: Iterable[Any] = ()) -> Reachable:
        """Add the classes and the functions that some data holds."""
        for kind in classes:
            self._add_class(kind)
        for function in functions:
            self._add_function(function, None, has_own_closure=False)
        return self._settled()

    def add_class_attributes(self, classes: Iterable[type]) -> Reachable:
        """Add those that no code uses, too. One may list functions, for a save to name."""
        for base in {base for kind in classes for base in kind.__mro__ if is_own(base)}:
            for name in [name for name in vars(base) if not name.startswith("_")]:
                self._add_variable(base, name)
        return self._settled()

    def add_constructors(self, classes: Iterable[type]) -> Reachable:
        for kind in classes:
            self._add_class(kind, is_called=True)
        return self._settled()

    # Following names

    def _settled(self) -> Reachable:
        size = None
        while size != (size := (len(self._seen), len(self.attributes), len(self._namespaces))):
            for namespace in list(self._namespaces):
                for name in list(filter(partial(self._is_used, namespace), vars(namespace))):
                    self._add_variable(_holder(namespace), name)
        return self

    def _is_used(self, namespace: Any, name: str) -> bool:
        value = vars(namespace)[name]
        is_machinery = name[:2] == "__" and not isinstance(value, FunctionType)
        if name in _CONSTRUCTORS or name in _ANNOTATIONS or is_machinery:
            return False
        if name in self.attributes or not isinstance(namespace, type):
            return name in self.attributes
        is_implicit = name[:2] == "__" and name not in _NO_RULES  # as `__eq__` is
        return isinstance(value, _CODE) and (
            self._all_methods or is_implicit or ANY_ATTRIBUTE in self.attributes
        )

    def _add_variable(self, holder: Any, name: str, is_called: bool = True) -> Any:
        variable = Variable(holder, name, self._place)
        value = variable.get()
        # A mock's count of calls is no part of the game. Look again when it goes.
        if is_a_mock_class(type(value)):
            self._kinds.append((variable, type(value)))
        elif (
            isinstance(value, _CODE) or hasattr(type(value), "cache_info") or module_of_dice(value)
        ):
            self._add_code(value, holder if isinstance(holder, type) else None, is_called)
        elif (key := (id(holder), name)) not in self.variables and not _is_a_slot(holder, value):
            self.variables[key] = variable
            self._add_inside(value)
            if value is None or value is MISSING:
                self._kinds.append((variable, type(value)))
        return value

    def _add_object(self, value: object, name: str = "") -> None:
        """Add a default, or what a callback is bound to. It gets a variable of its own."""
        if isinstance(value, _CODE):
            self._add_code(value)
        elif type(value) not in ATOMS and not is_a_mock_class(type(value)):
            cell, name = CellType(value), name or f"its {type(value).__name__}"
            self._add_variable(cell, name)
            self._depths[id(cell), name] = 0

    def _add_inside(self, value: object) -> None:
        if type(value) not in ATOMS:
            walk = Walk(is_lenient=True)
            walk.add_values([value])
            capture = walk.finish()
            for kind in capture.classes:
                self._add_class(kind)
            for function in capture.functions.values():
                self._add_code(function)

    def _add_code(self, value: Any, owner: type | None = None, is_called: bool = True) -> None:
        if (id(value), is_called) in self._seen:
            return
        self._seen.add((id(value), is_called))
        self.code[id(value)] = value
        if dice := module_of_dice(value):
            self.dice.add(dice)
        elif isinstance(value, type):
            self._add_class(value, is_called)
        elif isinstance(value, FunctionType):
            self._add_function(value, owner)
        elif isinstance(value, MethodType | partial):
            bound = (
                [value.__self__]
                if isinstance(value, MethodType)
                else [*value.args, *value.keywords.values()]
            )
            for each in bound:
                self._add_object(each)
        for name in () if isinstance(value, type | ModuleType) else _WRAPPERS:
            if isinstance(inner := getattr(value, name, None), _CODE):
                self._add_code(inner, None if isinstance(value, classmethod) else owner)

    def _add_class(self, kind: type, is_called: bool = False) -> None:
        for base in filter(is_own, kind.__mro__):
            self._namespaces[base] = None
            for name in _CONSTRUCTORS if is_called and self._constructors else ():
                if name in vars(base):
                    self._add_variable(base, name)

    def _add_function(
        self, function: Any, owner: type | None, has_own_closure: bool = True
    ) -> None:
        if not is_own_module(function.__globals__.get("__name__")):
            return
        reading = read(function.__code__)
        for name, depth in reading.attributes.items():
            self.attributes[name] = min(depth, self.attributes.get(name, depth))
        self._stored[None] |= reading.stored
        if function.__name__ not in _CONSTRUCTORS:  # a constructor's `self` is a new object
            self._stored[owner] |= reading.stored_on_self
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for use in reading.uses:
            if use.scope == "import":
                self._add_module(sys.modules.get(use.name))
            elif use.scope == "closure":
                if has_own_closure and use.name in cells and use.name != "__class__":
                    self._add_use(cells[use.name], use)
            elif use.name in function.__globals__ or use.is_changed:
                self._add_use(function.__globals__, use)
        for name, each in _defaults(function).items() if has_own_closure else ():
            self._add_object(each, name)

    def _add_module(self, module: ModuleType | None) -> None:
        if module is not None and (is_own_module(module.__name__) or module.__name__ == "random"):
            self._namespaces[module] = None

    def _add_use(self, holder: Any, use: NameUse) -> None:
        name, depth, chain = use.name, use.depth, list(use.chain)
        while chain and isinstance(value := Variable(holder, name, "").get(), ModuleType):
            holder, name, depth = vars(value), chain.pop(0), max(depth - 1, 0)
            if not is_own_module(value.__name__):
                self.dice.update(filter(None, [module_of_dice(_last(value, [name, *chain]))]))
                return
        value = Variable(holder, name, "").get()
        is_a_factory = isinstance(value, type) and chain and _is_a_class_method(value, chain[0])
        self._add_variable(holder, name, is_called=bool(is_a_factory) or not chain)
        if isinstance(value, ModuleType):
            self._add_module(value)
        key = id(holder), name
        self._depths[key] = min(depth, self._depths.get(key, depth))
        if use.is_changed:
            self.changed.add(key)

    def each_variable(self) -> Iterator[tuple[Variable, float, bool]]:
        """Yield each variable, how deep the code reads it, and whether it assigns to it."""
        for key, variable in self.variables.items():
            depth = self._depths.get(key, self.attributes.get(variable.name, 0))
            yield variable, depth, key in self.changed


def _defaults(function: Any) -> dict[str, Any]:
    code = function.__code__
    names, values = code.co_varnames[: code.co_argcount], function.__defaults__ or ()
    return dict(zip(names[::-1], values[::-1], strict=False)) | (function.__kwdefaults__ or {})


def _is_a_class_method(kind: type, name: str) -> bool:
    return any(isinstance(vars(base).get(name), classmethod) for base in kind.__mro__)


def _last(module: Any, chain: list[str]) -> Any:
    for name in chain:
        module = getattr(module, name, None) if isinstance(module, ModuleType) else module
    return module


def _holder(namespace: Any) -> Any:
    return namespace if isinstance(namespace, type) else vars(namespace)


def _is_a_slot(holder: object, value: object) -> bool:
    """A slot, a named tuple's field or a column is no variable: each object has its own."""
    return isinstance(holder, type) and hasattr(type(value), "__get__")
