"""The JSON forms of values that hold others."""

import dataclasses
import json
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import repeat
from typing import Any

from .._core.errors import Mismatch
from .._table.frozen import FrozenMap
from .sameness import difference
from .values import Form, Reader, Writer, unexpected

_FACTORIES: dict[str | None, Any] = {None: None} | {
    each.__name__: each
    for each in (int, float, str, bool, list, tuple, set, dict, deque, Counter, OrderedDict)
}


class Items:
    """A list, a tuple, a set or a deque. A tuple of a fixed length has a form for each item."""

    def __init__(self, kind: type, forms: Form | list[Form]) -> None:
        self.name = kind.__name__
        self._kind, self._forms = kind, forms

    def fits(self, value: Any) -> bool:
        return type(value) is self._kind

    def _placed(self, items: Any, path: str) -> Iterable[tuple[Any, Form, str]]:
        forms = self._forms
        if isinstance(forms, list) and len(forms) != len(items):
            raise Mismatch(f"{path}: it has {len(items)} items, and its annotation {len(forms)}")
        each = zip(items, forms if isinstance(forms, list) else repeat(forms), strict=False)
        return ((item, form, f"{path}.{index}") for index, (item, form) in enumerate(each))

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)  # so that equal sets are written alike
        saved = [writer.write(*placed) for placed in self._placed(value, path)]
        maxlen = getattr(value, "maxlen", None)
        return saved if maxlen is None else {"$maxlen": maxlen, "$items": saved}

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        extra = []
        if self._kind is deque and type(saved) is dict and type(saved.get("$maxlen")) is int:
            saved, extra = saved.get("$items"), [saved["$maxlen"]]
        if type(saved) is not list:
            raise unexpected(saved, f"a {self.name}", path)
        return _built(self._kind, path, reader.read_all(self._placed(saved, path)), *extra)


class Pairs:
    """A dict of any kind. Keys that are not plain text make it a list of pairs."""

    def __init__(self, kind: type, keys: Form, values: Form, value_class: Any = None) -> None:
        self.name = kind.__name__
        self._kind, self._keys, self._values = kind, keys, values
        self._factories = _FACTORIES | ({"annotated": value_class} if value_class else {})

    def fits(self, value: Any) -> bool:
        return type(value) is self._kind

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        pairs = []
        for key, item in value.items():
            saved_key = writer.write(key, self._keys, f"{path}, a key")
            pairs.append([saved_key, writer.write(item, self._values, _below(path, saved_key))])
        if self._kind is defaultdict:
            return {"$factory": self._factory_name(value.default_factory, path), "$items": pairs}
        is_plain = all(type(key) is str and not key.startswith("$") for key, _ in pairs)
        return dict(pairs) if is_plain else {"$items": pairs}

    def _factory_name(self, factory: object, path: str) -> str | None:
        for name, known in self._factories.items():
            if known is factory:
                return name
        advice = "use a built-in type, or the class that its values are annotated with"
        raise Mismatch(f"{path}: its factory {factory!r:.60} cannot be saved; {advice}")

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if type(saved) is not dict:
            raise unexpected(saved, f"a {self.name}", path)
        pairs = saved["$items"] if "$items" in saved else [list(pair) for pair in saved.items()]
        if type(pairs) is not list or any(type(p) is not list or len(p) != 2 for p in pairs):
            raise unexpected(pairs, "pairs of a key and a value", path)
        keys = [self._key(key, "$items" not in saved, path, reader) for key, _ in pairs]
        values = reader.read_all((item, self._values, _below(path, key)) for key, item in pairs)
        items = _built(dict, path, zip(keys, values, strict=True))
        if self._kind is not defaultdict:
            return self._kind(items)
        name = saved.get("$factory", "annotated")
        if not isinstance(name, str | None) or name not in self._factories:
            raise unexpected(name, "the name of a factory", path)
        return defaultdict(self._factories[name], items)

    def _key(self, saved: Any, is_text: bool, path: str, reader: Reader) -> Any:
        try:
            return reader.read(saved, self._keys, f"{path}, a key")
        except Mismatch:
            if not is_text or not saved.lstrip("-").isdecimal() or len(saved) > 100:
                raise
        return reader.read(int(saved), self._keys, f"{path}, a key")  # as version 1 wrote it


def _below(path: str, saved_key: Any) -> str:
    is_word = type(saved_key) is str and saved_key.isidentifier()
    return f"{path}.{saved_key}" if is_word else f"{path}[{json.dumps(saved_key)}]"


class Fields:
    """A dataclass, a `NamedTuple` or a `TypedDict`. Its forms come late, as it may hold itself."""

    def __init__(self, kind: Any, find_forms: Callable[[], dict[str, Form]]) -> None:
        self.name = kind.__name__
        self._kind, self._find_forms = kind, find_forms
        self._is_dict = issubclass(kind, dict) and not dataclasses.is_dataclass(kind)

    @cached_property
    def _forms(self) -> dict[str, Form]:
        return self._find_forms()

    def fits(self, value: Any) -> bool:
        return type(value) is (dict if self._is_dict else self._kind)

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        if not self._is_dict:
            value = {name: getattr(value, name) for name in self._forms if hasattr(value, name)}
        check_names(value, self._forms, (), path)
        saved = {n: writer.write(each, self._forms[n], f"{path}.{n}") for n, each in value.items()}
        return list(saved.values()) if issubclass(self._kind, tuple) else saved

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        kind = self._kind
        if issubclass(kind, tuple) and type(saved) is list and len(saved) <= len(self._forms):
            saved = dict(zip(self._forms, saved, strict=False))
        values = read_fields(saved, self._forms, self._required, path, reader)
        if dataclasses.is_dataclass(kind):
            return _built(_instance, path, kind, values)
        return _built(lambda: kind(**values), path)

    @cached_property
    def _required(self) -> list[str]:
        kind, missing = self._kind, dataclasses.MISSING
        if not dataclasses.is_dataclass(kind):
            optional = getattr(kind, "_field_defaults", getattr(kind, "__optional_keys__", ()))
            return [name for name in self._forms if name not in optional]
        fields = dataclasses.fields(kind)
        return [f.name for f in fields if f.init and f.default is f.default_factory is missing]


def check_names(given: Any, known: Any, required: Iterable[str], path: str) -> None:
    causes = [f"{path}.{name}: there is no such field" for name in given if name not in known]
    advice = "the save lacks it; give it a default, or pass migrate="
    causes += [f"{path}.{name}: {advice}" for name in required if name not in given]
    if causes:
        raise Mismatch(*causes)


def read_fields(
    saved: Any, forms: dict[str, Form], required: Iterable[str], path: str, reader: Reader
) -> dict[str, Any]:
    if type(saved) is not dict:
        raise unexpected(saved, f"the fields {', '.join(forms)}", path)
    names = [name for name in saved if name in forms]
    causes: list[str] = []
    try:
        check_names(saved, forms, required, path)
    except Mismatch as mismatch:
        causes += mismatch.args
    try:
        values = reader.read_all((saved[name], forms[name], f"{path}.{name}") for name in names)
    except Mismatch as mismatch:
        causes += mismatch.args
    if causes:
        raise Mismatch(*causes)
    return dict(zip(names, values, strict=True))


def _instance(kind: Any, values: dict[str, Any]) -> Any:
    """`__post_init__` checks it and fills in the rest, but may not change what was saved."""
    instance, missing = object.__new__(kind), dataclasses.MISSING
    fields = dataclasses.fields(kind)
    for field in fields:
        if field.name in values:
            object.__setattr__(instance, field.name, values[field.name])
        elif field.default is not missing or field.default_factory is not missing:
            make = field.default_factory
            object.__setattr__(instance, field.name, field.default if make is missing else make())
    pseudo = (each for each in kind.__dataclass_fields__.values() if each not in fields)
    init_only = [each.default for each in pseudo if "InitVar" in str(each.type)]
    if hasattr(kind, "__post_init__") and missing not in init_only:
        for field in fields:  # it may change a list in place
            if type(values.get(field.name)) in (list, dict, set):
                object.__setattr__(instance, field.name, values[field.name].copy())
        instance.__post_init__(*init_only)
        for name, value in values.items():
            object.__setattr__(instance, name, value)
    return instance


class OneOf:
    """A union. A value that another of its members would misread is marked with its own."""

    def __init__(self, forms: list[Form]) -> None:
        self.name = " or ".join(form.name for form in forms)
        self._forms = forms
        names = [form.name for form in forms]
        self._cases = {
            name if names.count(name) == 1 else f"{name} {index}": form
            for index, (name, form) in enumerate(zip(names, forms, strict=True))
        }

    def fits(self, value: Any) -> bool:
        return any(form.fits(value) for form in self._forms)

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        causes: list[str] = []
        for case, form in self._cases.items():
            count = len(writer.written)
            try:
                if form.fits(value):
                    saved = form.write(value, path, writer)
                    others = (each for each in self._forms if each is not form)
                    is_clear = not any(_misreads(o, saved, value, path, writer) for o in others)
                    return saved if is_clear else {"$case": case, "value": saved}
            except Mismatch as mismatch:
                writer.forget_since(count)
                causes += mismatch.args
        raise Mismatch(*causes)

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if is_marked(saved) and saved["$case"] in self._cases:
            return self._cases[saved["$case"]].read(saved.get("value"), path, reader)
        causes: list[str] = []
        for form in self._forms:
            try:
                return form.read(saved, path, reader)
            except Mismatch as mismatch:
                causes += mismatch.args if form.name != "null" else ()
        raise Mismatch(*causes[:20])


def is_marked(saved: Any) -> bool:
    return type(saved) is dict and type(saved.get("$case")) is str


def _misreads(form: Form, saved: Any, value: Any, path: str, writer: Writer) -> bool:
    if form.name == "null":
        return saved is None and value is not None
    try:
        return (
            difference(value, form.read(saved, path, writer.reader()), path, writer.codecs)
            is not None
        )
    except Mismatch:
        return False


class Plain:
    """What has no annotation: JSON's own types, with `lists` and `dicts` for its containers."""

    name = "plain JSON"

    def __init__(self, lists: type = list, dicts: type = dict, marks_tuples: bool = False) -> None:
        self._lists, self._dicts = Items(lists, self), Pairs(dicts, self, self)
        self._tuples = Items(tuple, self) if marks_tuples else None
        self._types = (type(None), bool, int, float, str, lists, dicts, *[tuple] * marks_tuples)

    def fits(self, value: Any) -> bool:
        return type(value) in self._types

    def write(self, value: Any, path: str, writer: Writer) -> Any:
        if self._tuples and type(value) is tuple:
            return {"$tuple": self._tuples.write(value, path, writer)}
        form = self._lists if self._lists.fits(value) else self._dicts
        return form.write(value, path, writer) if form.fits(value) else value

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if type(saved) is list:
            return self._lists.read(saved, path, reader)
        if type(saved) is dict and self._tuples and "$tuple" in saved:
            return self._tuples.read(saved["$tuple"], path, reader)
        return self._dicts.read(saved, path, reader) if type(saved) is dict else saved


PLAIN, KEPT_PLAIN, FROZEN_PLAIN = Plain(), Plain(marks_tuples=True), Plain(tuple, FrozenMap)


def _built(make: Callable[..., Any], path: str, *arguments: Any) -> Any:
    try:
        return make(*arguments)
    except Exception as error:  # a __post_init__ may raise anything at a value that it dislikes
        raise Mismatch(f"{path}: {type(error).__name__}: {error}") from error
