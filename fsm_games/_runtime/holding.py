"""What a run's snapshot holds of its data, and whose object it becomes again."""

from functools import partial, singledispatch
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from .._core.keep.capture import Capture
from .._core.keep.captured import Captured
from .._core.keep.helpers import AttachedHelper
from .._core.keep.layouts import Playing
from .._core.keep.originals import with_copies
from .._core.keep.parts import Copies
from .._core.keep.values import is_value
from .._core.keep.walk import NO_OBJECTS, Objects
from .._core.step.memory import Memory
from .._core.step.run import Run
from .._core.timers.buffer import has_buffered, with_each_payload

# By id, each object that a lone or a resumed actor has ever had, for as long as the object lives.
_TAKEN: WeakValueDictionary[int, Any] = WeakValueDictionary()
WORLDS: WeakSet[Objects] = WeakSet()


@singledispatch
def subject_of(value: object) -> Any:
    """The run of an actor or the loop of a world. A snapshot gives that of its subject."""
    return None


def note_as_taken(data: object) -> None:
    """From now on, `resume` makes a copy of this object rather than rewind it."""
    if type(data).__weakrefoffset__ and not is_value(data):
        _TAKEN[id(data)] = data


def objects_around(data: object) -> Objects:
    """Return the objects of the world that this object is in, or none."""
    return next((each for each in WORLDS if each.find(id(data)) is data), NO_OBJECTS)


def leave_all_worlds(data: object) -> None:
    """Dismiss any actor that a constructor spawned for an object that a load has made."""
    for run in [run for objects in WORLDS for run in objects.runs_of(id(data))]:
        run.loop.dismiss(run)


def uncaptured(run: Run) -> Any:
    """A value as it is, or a `Captured` that has yet to look at its object."""
    if is_value(run.data):
        return run.data
    captured = Captured(run.data, run.program.keeping, run.loop.objects, _vetted_capture)
    captured.run = run
    return captured


def _vetted_capture(captured: Captured) -> Capture:
    """Capture a run's data, and refuse what a restore would get half right."""
    capture = captured.walk(captured.owner)
    is_alone = captured.keeping.is_whole and captured.objects is NO_OBJECTS
    for each in capture.references.values():
        subject = None if isinstance(each, AttachedHelper) else subject_of(each)
        if not isinstance(each, Playing):
            if subject is captured.run and captured.keeping.is_whole:
                raise holds_its_own_past(captured.path_to(each), "actor")
        elif subject is captured.run:
            captured.own_actor = each
        elif is_alone and not (isinstance(subject, Run) and subject.data is captured.owner):
            raise _leads_to_another(captured.path_to(each), type(each).__name__)
    for owner, helpers in capture.helpers if is_alone else ():
        if owner is not captured.owner and any(
            isinstance(h, AttachedHelper) for h in helpers.values()
        ):
            raise _leads_to_another(captured.path_to(owner), "actor's object")
    return capture


def holds_its_own_past(path: str, whose: str) -> ValueError:
    return ValueError(
        f"{path} is a snapshot of this very {whose}, so a rewind would rewind the history too; "
        "leave that attribute out with ignore="
    )


def _leads_to_another(path: str, what: str) -> ValueError:
    return ValueError(
        f"{path} is another {what.lower()}, whose states this actor's snapshot would not bring "
        "back; put the actors in one World and take its snapshot, leave that attribute out with "
        "ignore=, or keep only the position with keep=()"
    )


def resumed(captured: Any, memory: Memory, actor: Playing) -> tuple[Any, Memory]:
    """The data for a new actor: the object itself if it is free, or else a copy."""
    if type(captured) is not Captured:
        return captured, memory
    is_promised, captured.is_promised = captured.is_promised, False
    if is_promised or captured.keeping.names == () or _is_free(captured):
        data, made = captured.restore(None, actor)
    else:
        data, made = captured.restore_a_copy(actor)
    note_as_taken(data)
    return data, _following(made, memory)


def _is_free(captured: Captured) -> bool:
    """Tell whether no actor has ever had this object. Garbage collection must not matter."""
    owner = captured.owner
    can_tell = type(owner).__weakrefoffset__ and id(owner) not in _TAKEN
    return bool(can_tell) and not any(each.runs_of(id(owner)) for each in WORLDS)


def restored(captured: Any, memory: Memory, run: Run) -> tuple[Any, Memory]:
    """The data for a run that goes back to a snapshot. Its object stays its object."""
    if type(captured) is not Captured:
        return captured, memory
    present, actor = run.data, run.actor
    is_attached = run.attribute is not None
    if captured.owner is present or (captured.run is run and not is_attached):
        onto = None
    elif captured.can_fill(present) or is_attached:
        onto = present
    else:
        return resumed(captured, memory, actor)
    data, made = captured.restore(onto, actor)
    return data, _following(made, memory)


def _following(made: Copies, memory: Memory) -> Memory:
    """Point waiting events' payloads, such as cards, at the copies that were made."""
    if not memory.held and not has_buffered(memory.timers):
        return memory
    return with_each_payload(memory, partial(with_copies, copies=made))
