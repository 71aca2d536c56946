"""The JSON codecs of values that hold no others."""

import base64
import random
import struct
import typing
from collections.abc import Callable
from datetime import datetime, time
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ..._core.errors import Mismatch
from ..._runtime.snapshot import Snapshot
from .by_pydantic import decode, encode
from .walk import Reader, Writer, unexpected

_FOLD = "[fold]"
_SCALARS = (bool, int, float, str, type(None))
# As in Python's own typing, a narrower number may stand for a wider one. It comes back as it was.
_ALSO_TAKEN = {int: (bool,), float: (int, bool), Fraction: (int, bool, float)}


class Scalar:
    """`None`, `bool`, `int`, `float`, `str` and `Fraction`."""

    def __init__(self, kind: type) -> None:
        self.name = "null" if kind is type(None) else kind.__name__
        self.built_ins = (kind,)
        self._types = (kind, *_ALSO_TAKEN.get(kind, ()))

    def fits(self, value: object) -> bool:
        return type(value) in self._types

    def write(self, value: object, path: str, writer: Writer) -> Any:
        return str(value) if type(value) is Fraction else value

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        if self.fits(saved):
            return saved
        if self._types[0] is Fraction and type(saved) is str:
            top, _, bottom = saved.partition("/")
            return _parsed(lambda: Fraction(int(top), int(bottom or 1)), saved, self.name, path)
        raise unexpected(saved, self.name, path)


class Choice:
    """An `Enum` or a `Literal`. A member is its value, or its name if that is no scalar."""

    def __init__(self, name: str, members: Any) -> None:
        self.name = name
        self._members = members  # an Enum class, or a tuple of values

    def fits(self, value: object) -> bool:
        if isinstance(self._members, type):
            return type(value) is self._members
        return any(type(each) is type(value) and each == value for each in self._members)

    def write(self, value: object, path: str, writer: Writer) -> Any:
        writer.doubts += not isinstance(self._members, type)  # two literals may be written alike
        return _as_json(value)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        for member in self._members:
            if type(written := _as_json(member)) is type(saved) and written == saved:
                return member
        if hasattr(self._members, "_boundary_") and type(saved) is int:  # flags combine
            return _parsed(lambda: self._members(saved), saved, self.name, path)
        raise unexpected(saved, f"one of {self.name}", path)


def _as_json(member: object) -> Any:
    if isinstance(member, Enum):
        return member.value if type(member.value) in _SCALARS else {"$name": member.name}
    return member.hex() if isinstance(member, bytes) else member


class Text:
    """A class that is written as one string."""

    def __init__(
        self, kind: type, to_text: Callable[[Any], str], from_text: Callable[[str], Any]
    ) -> None:
        self.name = kind.__name__
        self._kind, self._to_text, self._from_text = kind, to_text, from_text

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def write(self, value: object, path: str, writer: Writer) -> Any:
        writer.doubts += self._kind is not random.Random
        return self._to_text(value)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        if type(saved) is not str:
            raise unexpected(saved, self.name, path)
        return _parsed(lambda: self._from_text(saved), saved, self.name, path)


def _random_as_text(rng: random.Random) -> str:
    version, words, spare = rng.getstate()
    packed = base64.b64encode(struct.pack(f"<{len(words)}I", *words)).decode()
    return f"{version} {spare} {packed}"


def _random_from_text(text: str) -> random.Random:
    version, spare, packed = text.split()
    words = tuple([word for (word,) in struct.iter_unpack("<I", base64.b64decode(packed))])
    rng = random.Random()
    rng.setstate((int(version), words, None if spare == "None" else float(spare)))
    return rng


def _moment_as_text(moment: datetime | time) -> str:
    """Write a datetime with its `fold`, which matters when the clocks go back."""
    zone = getattr(moment.tzinfo, "key", None)
    return moment.isoformat() + (f"[{zone}]" if zone else "") + _FOLD * moment.fold


def _datetime_from_text(text: str) -> datetime:
    moment, _, zone = text.removesuffix(_FOLD).removesuffix("]").partition("[")
    parsed = datetime.fromisoformat(moment)
    parsed = parsed.astimezone(ZoneInfo(zone)) if zone else parsed
    return parsed.replace(fold=1) if text.endswith(_FOLD) else parsed


def _time_from_text(text: str) -> time:
    return time.fromisoformat(text.removesuffix(_FOLD)).replace(fold=int(text.endswith(_FOLD)))


TEXT_CODECS: dict[Any, Text] = {
    random.Random: Text(random.Random, _random_as_text, _random_from_text),
    datetime: Text(datetime, _moment_as_text, _datetime_from_text),
    time: Text(time, _moment_as_text, _time_from_text),
}


MORE_TEXT_CODECS: dict[Any, Text] = {  # where an annotation names one of these, pydantic writes it
    type(Path()): Text(type(Path()), Path.as_posix, Path),
    bytearray: Text(bytearray, bytearray.hex, bytearray.fromhex),
    range: Text(
        range, lambda r: f"{r.start} {r.stop} {r.step}", lambda t: range(*map(int, t.split()))
    ),
}


class ByCodec:
    def __init__(self, kind: type) -> None:
        self.name = kind.__name__
        self._kind = kind

    def fits(self, value: object) -> bool:
        return type(value) is self._kind

    def write(self, value: object, path: str, writer: Writer) -> Any:
        saved = writer.by_codec(value, path)
        is_like_ours = isinstance(saved, dict) and any(key.startswith("$") for key in saved)
        return {"$type": self.name, "value": saved} if is_like_ours else saved

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        return reader.by_codec(self._kind, saved, path)


class ByPydantic:
    """Dates, decimals, paths, models, and whatever else pydantic knows."""

    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation
        is_annotated = typing.get_origin(annotation) is typing.Annotated
        bare = typing.get_args(annotation)[0] if is_annotated else annotation
        self._kind = bare if isinstance(bare, type) and not is_annotated else object
        self.name = getattr(bare, "__name__", str(bare))

    def fits(self, value: object) -> bool:
        try:
            return isinstance(value, self._kind)
        except TypeError:  # a Protocol
            return True

    def write(self, value: object, path: str, writer: Writer) -> Any:
        writer.doubts += 1
        return encode(value, self._annotation, path, writer.write_snapshot)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        return decode(saved, self._annotation, path, reader.read_snapshot)


class OfSnapshot:
    name = "Snapshot"

    def fits(self, value: object) -> bool:
        return isinstance(value, Snapshot)

    def write(self, value: object, path: str, writer: Writer) -> Any:
        writer.doubts += 1
        return _at(path, writer.write_snapshot, value)

    def read(self, saved: object, path: str, reader: Reader) -> Any:
        return _at(path, reader.read_snapshot, saved)


def _at(path: str, convert: Callable[[Any], Any], value: object) -> Any:
    try:
        return convert(value)
    except Mismatch as mismatch:
        raise Mismatch(*(f"{path}: {cause}" for cause in mismatch.args)) from None


def _parsed(parse: Callable[[], Any], saved: object, wanted: str, path: str) -> Any:
    try:
        return parse()
    except (ValueError, TypeError, LookupError, ArithmeticError, OSError, struct.error):
        raise unexpected(saved, wanted, path) from None
