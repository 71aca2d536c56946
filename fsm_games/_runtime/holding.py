"""What a run's snapshot holds of its data, and whose object it becomes again."""

from functools import partial, singledispatch
from typing import Any
from weakref import WeakSet, WeakValueDictionary

from .._core.keep.copies import with_twins
from .._core.keep.helpers import AttachedHelper
from .._core.keep.image import Image
from .._core.keep.kept import Kept, path_in
from .._core.keep.layouts import Playing
from .._core.keep.parts import Twins
from .._core.keep.values import is_value
from .._core.keep.walk import NO_OBJECTS, Objects
from .._core.step.memory import Memory
from .._core.step.run import Run
from .._core.timers.buffer import has_buffered, with_each_payload

# Who runs which object: the lone actors by the id of their data, and each world's objects.
_LONE: WeakValueDictionary[int, Any] = WeakValueDictionary()
WORLDS: WeakSet[Objects] = WeakSet()


@singledispatch
def subject_of(value: object) -> Any:
    """The run of an actor or the loop of a world. A snapshot gives that of its subject."""
    return None


def note_lone_actor(actor: Playing, run: Run) -> None:
    if run.loop.objects is NO_OBJECTS and not is_value(run.data):
        _LONE[id(run.data)] = actor


def objects_around(data: object) -> Objects:
    """Return the objects of the world that this object is in, or none."""
    return next((each for each in WORLDS if each.find(id(data)) is data), NO_OBJECTS)


def leave_all_worlds(data: object) -> None:
    """A load has made this object, and its constructor may have spawned an actor for it."""
    for run in [run for objects in WORLDS for run in objects.runs_of(id(data))]:
        run.loop.dismiss(run)


def uncaptured(run: Run) -> Any:
    """A value as it is, or a `Kept` that has yet to look at its object."""
    if is_value(run.data):
        return run.data
    kept = Kept(run.data, run.program.keeping, run.loop.objects)
    kept.taker, kept.finish = run, _vet
    return kept


def _vet(kept: Kept, image: Image) -> None:
    """Refuse what a restore would get half right."""
    is_alone = kept.keeping.is_whole and kept.objects is NO_OBJECTS
    for each in image.references.values():
        subject = None if isinstance(each, AttachedHelper) else subject_of(each)
        if not isinstance(each, Playing):
            if subject is kept.taker and kept.keeping.is_whole:
                raise holds_its_own_past(path_in([(kept.source, kept.keeping)], each), "actor")
        elif subject is kept.taker:
            kept.own_actor = each
        elif is_alone and not (isinstance(subject, Run) and subject.data is kept.owner):
            raise _leads_to_another(
                path_in([(kept.source, kept.keeping)], each), type(each).__name__
            )
    for owner, helpers in image.helpers if is_alone else ():
        if owner is not kept.source and any(
            isinstance(h, AttachedHelper) for h in helpers.values()
        ):
            raise _leads_to_another(path_in([(kept.source, kept.keeping)], owner), "actor's object")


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


def resumed(held: Any, memory: Memory, actor: Playing) -> tuple[Any, Memory]:
    """The data for a new actor: the object itself, or a copy if another actor still runs that."""
    if type(held) is not Kept:
        return held, memory
    owner, (is_promised, held.is_promised) = held.owner, (held.is_promised, False)
    lone, made = _LONE.get(id(owner)), Twins()
    is_run = (lone is not None and lone.data is owner) or any(w.runs_of(id(owner)) for w in WORLDS)
    if is_promised or not is_run or held.keeping.names == ():
        data = held.put_back(None, actor, made)
    else:
        data = held.copy_for(actor, made)
    return data, _following(made, memory)


def restored(held: Any, memory: Memory, run: Run) -> tuple[Any, Memory]:
    """The data for a run that goes back to a snapshot. Its object stays its object."""
    if type(held) is not Kept:
        return held, memory
    present, actor, made = run.data, run.actor, Twins()
    is_attached = getattr(run, "attribute", None) is not None
    if held.owner is present or (held.taker is run and not is_attached):
        onto = None
    elif held.can_fill(present) or is_attached:
        onto = present
    else:
        return resumed(held, memory, actor)
    data = held.put_back(onto, actor, made)
    return data, _following(made, memory)


def _following(made: Twins, memory: Memory) -> Memory:
    """An event that waits may name a part of the data, such as a card, and must go on naming it."""
    if not memory.held and not has_buffered(memory.timers):
        return memory
    return with_each_payload(memory, partial(with_twins, twins=made))
