"""The JSON form of a union."""

from typing import Any

from ..._core.errors import Mismatch
from .sameness import difference
from .walk import Form, Reader, Writer, built_ins_of, families_of


class OneOf:
    """A value that another of its members might misread is marked with its own."""

    def __init__(self, forms: list[Form]) -> None:
        self.name = " or ".join(form.name for form in forms)
        self.families = {base: of for form in forms for base, of in families_of(form).items()}
        self.built_ins = tuple([each for form in forms for each in built_ins_of(form)])
        self._forms = forms
        self.takes_groups = any(getattr(form, "takes_groups", False) for form in forms)
        names = [form.name for form in forms]
        self._cases = {
            name if names.count(name) == 1 else f"{name} {index}": form
            for index, (name, form) in enumerate(zip(names, forms, strict=True))
        }

    def fits(self, value: object) -> bool:
        return any(form.fits(value) for form in self._forms)

    def could_read(self, saved: object) -> bool:
        return _is_marked(saved) or any(_could_read(form, saved) for form in self._forms)

    def write(self, value: object, path: str, writer: Writer) -> Any:
        causes, kind = list[str](), Mismatch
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
                kind = type(mismatch)
        raise kind(*causes)

    def read(self, saved: Any, path: str, reader: Reader) -> Any:
        if _is_marked(saved) and saved["$case"] in self._cases:
            return self._cases[saved["$case"]].read(saved.get("value"), path, reader)
        # In a chain, each member would read all the rest again, so a failure is remembered.
        if (self, path) in reader.failures:
            raise Mismatch(*reader.failures[self, path])
        causes: dict[str, None] = {}
        for form in [each for each in self._forms if _could_read(each, saved)] or self._forms:
            try:
                return form.read(saved, path, reader)
            except Mismatch as mismatch:
                causes |= dict.fromkeys(mismatch.args if form.name != "null" else ())
        reader.failures[self, path] = list(causes)[:20] or [f"{path}: expected {self.name}"]
        raise Mismatch(*reader.failures[self, path])


def _is_marked(saved: object) -> bool:
    return type(saved) is dict and type(saved.get("$case")) is str


def _could_read(form: object, saved: object) -> bool:
    return not hasattr(form, "could_read") or bool(form.could_read(saved))


def _misreads(form: Any, saved: Any, value: Any, path: str, writer: Writer) -> bool:
    if form.name == "null":
        return saved is None and value is not None
    if hasattr(form, "could_read") and type(saved) in (list, dict):
        return bool(form.could_read(saved))  # to try it would cost all that is inside
    try:
        loaded = form.read(saved, path, writer.reader())
    except Mismatch:
        return False
    return difference(value, loaded, path, writer.codecs, writer.originals) is not None
