"""Version 1 of saves and recordings, as `docs/saves.md` describes it."""

from __future__ import annotations

import json
from typing import Any, TypeVar

import pydantic

from .errors import SaveError
from .text import MAX_FILE_BYTES
from .values import describe

SAVE_FORMAT = "fsm_games save"
RECORDING_FORMAT = "fsm_games recording"
VERSION = 1


class _Strict(pydantic.BaseModel, strict=True, extra="forbid", protected_namespaces=()):
    def plain(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


class SavedTimer(_Strict):
    state: str
    trigger: str
    dest: str | None  # of its first row; it helps to know a timer again after it was retuned
    spent_ps: pydantic.NonNegativeInt | None  # None once it has run out


class SavedFrame(_Strict):
    """Active or suspended leaves, with their timers and what they suspended in turn."""

    states: list[str]
    timers: list[SavedTimer] = []
    stacks: list[SavedStack] = []


class SavedStack(_Strict):
    pushed: str
    suspended: list[SavedFrame]  # oldest first


class SavedEvent(_Strict):
    trigger: str
    payload: Any = None


class SavedSnapshot(SavedFrame):
    table: str
    data: Any
    history: dict[str, list[str]] = {}
    held: list[SavedEvent] = []


class NestedSnapshot(SavedSnapshot):
    """A snapshot inside data, with what it takes to find its machine."""

    data_type: str
    fingerprint: str


class RecordingHeader(_Strict):
    rows: list[str]
    time_ps: pydantic.NonNegativeInt
    start: SavedSnapshot


class RecordedStep(_Strict):
    time_ps: pydantic.NonNegativeInt
    trigger: str
    payload: Any = None
    outcome: str
    rows: list[pydantic.PositiveInt] = []
    left: list[str] = []
    entered: list[str] = []
    states: list[str]
    held: list[str] = []
    changed: list[Any] = []  # the new data, as its one item, if the step changed it
    error: str | None = None


class RecordingEnd(_Strict):
    end_ps: pydantic.NonNegativeInt


Model = TypeVar("Model", bound=_Strict)


def parse_json(text: str, place: str, *, is_save: bool = False) -> Any:
    if len(text) > MAX_FILE_BYTES:
        raise SaveError(f"{place} is larger than {MAX_FILE_BYTES // 2**20} MiB")
    text = text.removeprefix("\ufeff")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if text.strip() and not text.lstrip().startswith("{"):
            raise SaveError(f"{place} is not from fsm_games: it is not a JSON object") from None
        if is_save and RECORDING_FORMAT in text[: error.pos][:40]:
            raise SaveError(f"{place} is a recording, not a save") from None
        cause = f"{error.msg} at line {error.lineno}, column {error.colno}"
        raise SaveError(f"{place} is truncated or damaged: {cause}") from None
    except (RecursionError, ValueError):
        raise SaveError(f"{place} is damaged: it nests too deep or holds a huge number") from None


def with_envelope(kind: str, body: _Strict) -> dict[str, Any]:
    return {"format": kind, "version": VERSION, **body.plain()}


def without_envelope(document: Any, kind: str, place: str) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("format") != kind:
        raise SaveError(f'{place} is not an {kind}: it lacks "format": "{kind}"')
    version = document.get("version")
    if type(version) is int and version > VERSION:
        cause = f"has version {version}, from a newer fsm_games; this one reads up to {VERSION}"
        raise SaveError(f"{place} {cause}")
    if version != VERSION:
        raise SaveError(f"{place} is damaged: it has no known version")
    return {key: value for key, value in document.items() if key not in ("format", "version")}


def validate(model: type[Model], document: Any, place: str) -> Model:
    try:
        return model.model_validate(document)
    except pydantic.ValidationError as error:
        causes = "; ".join(cause.removeprefix(".") for cause in describe(error, "")[:20])
        raise SaveError(f"{place} is damaged: {causes}") from None
