"""Values that pydantic writes and reads: types with no codec of ours, and all data of version 1."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pydantic
from pydantic_core import core_schema

from ..._core.errors import Mismatch
from ..._runtime.snapshot import Snapshot

_CONFIG = pydantic.ConfigDict(
    extra="forbid", ser_json_inf_nan="constants", ser_json_bytes="base64", val_json_bytes="base64"
)


def _snapshot_schema(*_: object) -> core_schema.CoreSchema:
    """A snapshot inside a value is handed to the function that comes as the context."""

    def read(saved: Any, info: Any) -> Any:
        try:
            return info.context(saved)
        except Mismatch as mismatch:
            raise ValueError("; ".join(mismatch.args)) from None  # pydantic adds the place

    return core_schema.with_info_plain_validator_function(
        read,
        serialization=core_schema.plain_serializer_function_ser_schema(
            lambda snapshot, info: info.context(snapshot), info_arg=True
        ),
    )


# Pydantic looks for this on the class. It is set from here so that the runtime need not import it.
Snapshot.__get_pydantic_core_schema__ = _snapshot_schema  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> pydantic.TypeAdapter[Any]:
    # A dataclass takes the config only when it sits inside another type.
    return pydantic.TypeAdapter(list[annotation], config=_CONFIG)


def knows(annotation: Any) -> bool:
    try:
        _adapter(annotation).core_schema["type"]
    except (pydantic.PydanticUserError, TypeError, NameError):
        return False
    return True


@contextmanager
def _as_mismatch(path: str, annotation: object) -> Iterator[None]:
    try:
        yield
    except pydantic.ValidationError as error:
        raise Mismatch(*describe(error, path, skip=1)) from None
    except pydantic.PydanticUserError:
        name = getattr(annotation, "__name__", annotation)
        advice = f"leave it out with ignore=, or give codecs={{{name}: (write, read)}}"
        raise Mismatch(f"{path}: a {name} has no JSON form; {advice}") from None
    except Exception as error:  # a validator may raise anything at a value that it dislikes
        raise Mismatch(f"{path}: {' '.join(str(error).split())}") from error


def describe(error: pydantic.ValidationError, path: str, skip: int = 0) -> list[str]:
    sentences = []
    for found in error.errors():
        where = ".".join(map(str, (path, *found["loc"][skip:])))
        unknown = found["type"] in ("unexpected_keyword_argument", "extra_forbidden")
        cause = "there is no such field" if unknown else found["msg"].removeprefix("Value error, ")
        sentences.append(f"{where}: {cause}")
    return sentences


def encode(value: object, annotation: object, path: str, snapshots: Callable[[Any], Any]) -> Any:
    # Not as text, in which a model's own config would turn infinity into null.
    with _as_mismatch(path, annotation):
        options: Any = {"mode": "json", "by_alias": False, "round_trip": True, "warnings": "error"}
        [saved] = _adapter(annotation).dump_python([value], context=snapshots, **options)
        return saved


def decode(saved: object, annotation: object, path: str, snapshots: Callable[[Any], Any]) -> Any:
    with _as_mismatch(path, annotation):
        options: Any = {"strict": True, "by_alias": True, "by_name": True, "context": snapshots}
        [value] = _adapter(annotation).validate_json(json.dumps([saved]), **options)
    if unread := list(_unread_fields(saved, value, path)):
        raise Mismatch(*unread)
    return value


def _unread_fields(saved: Any, value: Any, path: str) -> Iterator[str]:
    """Find the saved fields that pydantic would drop in silence, such as renamed ones."""
    if isinstance(value, pydantic.RootModel):
        yield from _unread_fields(saved, value.root, path)
    elif isinstance(value, pydantic.BaseModel) and type(saved) is dict:
        kind = type(value)
        if kind.__pydantic_decorators__.model_serializers:  # its JSON is its own affair
            return
        aliases = (each.alias for each in kind.model_fields.values())
        known = {
            *kind.model_fields,
            *kind.model_computed_fields,
            *(value.model_extra or ()),
            *aliases,
        }
        validators = kind.__pydantic_decorators__.model_validators.values()
        for name, each in saved.items():
            if name in known:
                yield from _unread_fields(each, vars(value).get(name), f"{path}.{name}")
            elif not any(v.info.mode != "after" for v in validators):  # one may carry it over
                yield f"{path}.{name}: there is no such field"
    elif type(saved) in (list, dict) and isinstance(value, list | tuple | dict):
        items = (each.values() if isinstance(each, dict) else each for each in (saved, value))
        for index, (written, read) in enumerate(zip(*items, strict=False)):
            yield from _unread_fields(written, read, f"{path}.{index}")
