"""The layout of saves, worlds and recordings, as `docs/formats.md` describes it.

These models check a file. The typed dicts of `_core/document.py` are what the engine then reads.
"""

from __future__ import annotations

import json
from typing import Annotated, Any, Literal

import pydantic
from pydantic import NegativeInt, NonNegativeInt, PositiveInt

from .._core.errors import SaveError
from .._table.limits import MAX_FILE_BYTES, MAX_SAVED_CONTAINERS
from .values.by_pydantic import describe

Document = dict[str, Any]

SAVE, WORLD, RECORDING = "fsm_games save", "fsm_games world", "fsm_games recording"
VERSIONS = {SAVE: 6, WORLD: 5, RECORDING: 6}
_OPENED_BY = {SAVE: "load_snapshot", WORLD: "load_world", RECORDING: "replay"}


_RandomState = Annotated[
    str, pydantic.Field(pattern="^[0-9a-f]{16}$")
]  # JavaScript would round a number


class _Strict(pydantic.BaseModel, strict=True, extra="forbid", protected_namespaces=()):
    pass


class SavedTimer(_Strict):
    state: str
    trigger: str
    dest: str | None
    spent_ps: int | None
    length_ps: NonNegativeInt | None = None
    error: str = ""


class SavedCooldown(_Strict):
    of: Annotated[list[str], pydantic.Field(min_length=1)]  # its name, or what tells its row
    spent_ps: int
    length_ps: NonNegativeInt
    row: NonNegativeInt = 0


class SavedRow(_Strict):
    trigger: str
    sources: list[str]
    dest: str | None
    callbacks: list[str]
    cooldowns: list[str]


class SavedBuffered(_Strict):
    state: str
    trigger: str
    payload: Any = None
    spent_ps: int
    length_ps: NonNegativeInt
    order: int = 0


class SavedStates(_Strict):
    states: list[str]
    timers: list[SavedTimer] = []
    buffered: list[SavedBuffered] = []
    stacks: list[SavedStack] = []


class SavedStack(_Strict):
    pushed: str
    suspended: list[SavedStates]


class SavedEvent(_Strict):
    trigger: str
    payload: Any = None


class SavedData(_Strict):
    data: Any
    subclass: str | None = None  # of an object that is not of the data type itself
    keep: list[str] = []
    left_out: list[Any] = []  # keys of a dict


class SavedSnapshot(SavedStates, SavedData):
    table: str
    history: dict[str, list[str]] = {}
    held: list[SavedEvent] = []
    cooldowns: list[SavedCooldown] = []
    rows: list[SavedRow] = []
    luck: _RandomState | None = None
    passing: list[str] = []  # the always() rows whose guards passed
    rules: str = ""  # up to version 2; it is not read


class NestedSnapshot(SavedSnapshot):
    """A snapshot inside data, with what it takes to find its machine."""

    data_type: str
    fingerprint: str


class SavedActor(SavedSnapshot):
    id: NonNegativeInt
    attribute: str | None = None  # if it is attached
    speed: Annotated[float, pydantic.Field(ge=0, allow_inf_nan=False)] = 1
    object_of: int | Literal["world"] | None = None  # the earlier entry whose object it shares


class SavedLeaver(SavedActor):
    """An actor that has left, to which something still has a handle."""

    id: NegativeInt
    was: NonNegativeInt  # its id in the world


class SavedDeparted(SavedData):
    """The object of an actor that has left, to which something still refers."""

    id: NegativeInt
    table: str
    object_of: int | Literal["world"] | None = None


class SavedWorldData(SavedData):
    type: str
    ignore: list[str] = []


class SavedWorld(_Strict):
    own: SavedWorldData | None = None
    luck: _RandomState | None = None
    time_ps: NonNegativeInt
    next_id: NonNegativeInt
    actors: list[SavedActor]
    departed: list[SavedDeparted] = []
    leavers: list[SavedLeaver] = []


class RecordingHeader(_Strict):
    rows: list[str]
    callbacks: list[str] = []  # for each row; they tell apart rows that are otherwise alike
    start_rows: list[PositiveInt] = []
    time_ps: NonNegativeInt
    start: SavedSnapshot
    unsaved: str = ""  # why the recording has no data, if it has none
    shown: Any = None  # the data as the page shows it


class _NewRow(_Strict):
    row: str
    callbacks: str


class RecordedStep(_Strict):
    time_ps: NonNegativeInt
    trigger: str
    payload: Any = None
    outcome: str
    rows: list[PositiveInt] = []
    new_rows: list[_NewRow] = []  # of a tracked machine; they are numbered after the header's
    sources: list[str] = []  # for each row, the source that it fired from
    left: list[str] = []
    entered: list[str] = []
    states: list[str]
    held: list[str] = []
    suspended: list[str] = []  # for the page; a replay does not read it
    changed: list[Any] = []  # the new data, as its one item, if the step changed it
    shown: Any = None
    payload_shown: Any = None
    error: str | None = None
    interrupted: bool = False
    task: str | None = None  # the state whose task has ended


class RecordingEnd(_Strict):
    end_ps: NonNegativeInt
    timer_is_due: bool = False


def to_json(document: Document, what: str, indent: int | None = None, line_before: str = "") -> str:
    """Text that `parse_json` will take."""
    try:
        text = json.dumps(document, ensure_ascii=False, indent=indent) + "\n"
        text = text.replace(line_before, f"\n{line_before}") if line_before else text
        try:
            size = len(text.encode())
        except UnicodeEncodeError:  # half of a surrogate pair
            size = len(text := json.dumps(document, indent=indent) + "\n")
    except (ValueError, RecursionError):
        raise SaveError(f"{what} nests too deep or holds a huge number") from None
    if size > MAX_FILE_BYTES and indent:
        return to_json(document, what)
    if size > MAX_FILE_BYTES:
        cause = (
            f"would take {size / 2**20:.0f} MiB, and only {MAX_FILE_BYTES // 2**20} can be loaded"
        )
        raise SaveError(f"{what} {cause}; keep less in the data")
    _limit_containers(text, what)
    return text


def _limit_containers(text: str, what: str) -> None:
    """Refuse a save with too many lists and objects, since each costs memory to load."""
    if text.count("[") + text.count("{") > MAX_SAVED_CONTAINERS:
        raise SaveError(
            f"{what} has over {MAX_SAVED_CONTAINERS:,} lists and objects, which is the most"
        )


def parse_json(text: str | bytes, place: str) -> Any:
    if len(text) > MAX_FILE_BYTES:
        raise SaveError(f"{place} is larger than {MAX_FILE_BYTES // 2**20} MiB")
    try:
        text = text.removeprefix("\ufeff") if isinstance(text, str) else str(text, "utf-8-sig")
    except UnicodeDecodeError:
        raise SaveError(f"{place} is not UTF-8; if an editor saved it, save it as UTF-8") from None
    _limit_containers(text, place)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if text.strip() and not text.lstrip().startswith("{"):
            raise SaveError(f"{place} is not from fsm_games: it is not a JSON object") from None
        if error.msg == "Extra data" and RECORDING in text[:40]:
            raise SaveError(f"{place} is a recording, not a save") from None
        cause = f"{error.msg} at line {error.lineno}, column {error.colno}"
        raise SaveError(f"{place} is truncated or damaged: {cause}") from None
    except (RecursionError, ValueError):
        raise SaveError(f"{place} is damaged: it nests too deep or holds a huge number") from None


def with_envelope(kind: str, body: Document) -> Document:
    return {"format": kind, "version": VERSIONS[kind], **body}


def without_envelope(document: Any, kind: str, place: str) -> tuple[int, Document]:
    """The version, and the rest."""
    found = document.get("format") if isinstance(document, dict) else None
    if found != kind and isinstance(found, str) and found in VERSIONS:
        wanted = kind.removeprefix("fsm_games ")
        raise SaveError(f"{place} is an {found}, not a {wanted}; {_OPENED_BY[found]} opens it")
    if found != kind:
        raise SaveError(f'{place} is not an {kind}: it lacks "format": "{kind}"')
    version, newest = document.get("version"), VERSIONS[kind]
    if type(version) is not int or version < 1:
        raise SaveError(f"{place} is damaged: it has no known version")
    if version > newest:
        cause = f"has version {version}, from a newer fsm_games; this one reads up to {newest}"
        raise SaveError(f"{place} {cause}")
    return version, {k: value for k, value in document.items() if k not in ("format", "version")}


def checked(model: type[_Strict], document: Any, place: str) -> Document:
    try:
        model.model_validate(document)
    except pydantic.ValidationError as error:
        causes = "; ".join(cause.removeprefix(".") for cause in describe(error, "")[:20])
        raise SaveError(f"{place} is damaged: {causes}") from None
    return document  # type: ignore[no-any-return]
