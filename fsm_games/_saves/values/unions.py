"""The JSON codec of a union."""

from typing import Any

from ..._core.errors import Mismatch
from .sameness import difference
from .walk import JsonCodec, Reader, Writer, built_ins_of, families_of


class OneOf:
    """A value that another of its members might misread is marked with its own."""

    def __init__(self, codecs: list[JsonCodec]) -> None:
        self.name = " or ".join(codec.name for codec in codecs)
        self.families = {base: of for codec in codecs for base, of in families_of(codec).items()}
        self.built_ins = tuple([each for codec in codecs for each in built_ins_of(codec)])
        self._codecs = codecs
        self.takes_groups = any(getattr(codec, "takes_groups", False) for codec in codecs)
        names = [codec.name for codec in codecs]
        self._cases = {
            name if names.count(name) == 1 else f"{name} {index}": codec
            for index, (name, codec) in enumerate(zip(names, codecs, strict=True))
        }

    def fits(self, value: object) -> bool:
        return any(codec.fits(value) for codec in self._codecs)

    def could_read(self, saved: object) -> bool:
        return _is_marked(saved) or any(_could_read(codec, saved) for codec in self._codecs)

    def write(self, value: object, path: str, writer: Writer) -> Any:
        causes, kind = list[str](), Mismatch
        for case, codec in self._cases.items():
            count = len(writer.written)
            try:
                if codec.fits(value):
                    saved = codec.write(value, path, writer)
                    others = (each for each in self._codecs if each is not codec)
                    is_clear = not any(_misreads(o, saved, value, path, writer) for o in others)
                    return saved if is_clear else {"$case": case, "value": saved}
            except Mismatch as mismatch:
                writer.forget_since(count)
                causes += mismatch.args
                kind = type(mismatch)
        raise kind(*causes)

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if _is_marked(saved) and saved["$case"] in self._cases:
            return self._cases[saved["$case"]].read(saved.get("value"), path, reader)
        # In a chain, each member would read all the rest again, so a failure is remembered.
        if (self, path) in reader.failures:
            raise Mismatch(*reader.failures[self, path])
        causes: dict[str, None] = {}
        for codec in [each for each in self._codecs if _could_read(each, saved)] or self._codecs:
            try:
                return codec.read(saved, path, reader)
            except Mismatch as mismatch:
                causes |= dict.fromkeys(mismatch.args if codec.name != "null" else ())
        reader.failures[self, path] = list(causes)[:20] or [f"{path}: expected {self.name}"]
        raise Mismatch(*reader.failures[self, path])


def _is_marked(saved: object) -> bool:
    return type(saved) is dict and type(saved.get("$case")) is str


def _could_read(codec: object, saved: object) -> bool:
    return not hasattr(codec, "could_read") or bool(codec.could_read(saved))


def _misreads(codec: Any, saved: Any, value: Any, path: str, writer: Writer) -> bool:
    if codec.name == "null":
        return saved is None and value is not None
    if hasattr(codec, "could_read") and type(saved) in (list, dict):
        return bool(codec.could_read(saved))  # to try it would cost all that is inside
    try:
        loaded = codec.read(saved, path, writer.reader())
    except Mismatch:
        return False
    return difference(value, loaded, path, writer.codecs, writer.originals) is not None
