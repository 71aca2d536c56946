"""Let an ordinary flat `transitions` machine fire the rows of a plan.

Its states are the leaves, and each row is added to every leaf that it applies in. It finds the
row, judges it, runs its callbacks and sets the state. The callbacks that it is given hand on to
those of the run that is being served, which they find in `_VISIT`: `transitions` passes them the
trigger's arguments, and not the model.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache, cached_property, partial
from typing import Any

import transitions

from .._core.callbacks.payloads import unpacked
from .._core.errors import EngineError
from .._core.program import Program
from .._core.step.candidates import Candidate, StateChange, guards_of
from .._core.step.planner import Runner
from .._core.step.run import Configuration, Fire, Fired, Run
from .._table import forms
from .._table.chart import Kind, Node, Transition, transitions_by_priority
from .._table.names import callback_name, key_of

MachineClass = Callable[..., transitions.Machine]

_SET_BY_THE_TABLE = (
    "model", "states", "initial", "transitions", "auto_transitions", "ordered_transitions",
    "ignore_invalid_triggers", "model_attribute",
)  # fmt: skip
_USE_TRACK = "to keep it, let transitions run the program, and use fsm_games.track"
_UNFIT_CLASSES = {
    "HierarchicalMachine": "the table does its own nesting, so give a flat class",
    "AsyncMachine": "steps are synchronous; see fsm_games.aio, or fsm_games.track",
    "GraphMachine": "it keeps a graph for each model; use fsm_games.diagram",
    "LockedMachine": f"its lock would not span an event; {_USE_TRACK}",
}
# `transitions` runs these around a whole event, and a runner is given only the rows.
_UNHEARD_HOOKS = ("prepare_event", "finalize_event", "on_exception")


class _Visit:
    """One call of `Event.trigger`."""

    __slots__ = ("candidates", "change", "chosen", "is_judged", "leaf", "payload", "run")

    chosen: Candidate

    def __init__(
        self,
        run: Run,
        payload: Any,
        candidates: dict[Transition, Candidate],
        leaf: str,
        is_judged: bool,
    ) -> None:
        self.run = run
        self.payload = payload
        self.candidates = candidates
        self.leaf = leaf
        self.is_judged = is_judged
        self.change: Any = None


class _Model:
    """The model that `transitions` is given in place of a run."""

    __slots__ = ("_visit",)

    def __init__(self, visit: _Visit) -> None:
        self._visit = visit

    @property
    def state(self) -> str:
        return self._visit.leaf

    @state.setter
    def state(self, leaf: str) -> None:
        visit = self._visit
        visit.leaf = leaf
        visit.change.move(visit.run)


class _HookedModel(_Model):
    """The model for a user's `transitions` class, whose overrides may read and set the data."""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._visit.run.data, name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in ("_visit", "state"):
            super().__setattr__(name, value)
        else:
            setattr(self._visit.run.data, name, value)


def _trigger_and_swallow_nothing(event: Any, data: Any) -> Any:
    """Replace `Event._trigger`, whose last part swallows any error, even Ctrl-C."""
    data.state = event.machine.get_model_state(data.model)
    getattr(event, "_process")(data)  # noqa: B009
    return data.result


def _with_the_data(call: Callable[[Any, Any], None], hook: Any, event: Any) -> None:
    """Run a callback. A user's hook gets the data itself as the event's model."""
    model, data = event.model, _visit().run.data
    event.model = model if data is None else data
    try:
        call(hook, event)
    finally:
        event.model = model


_VISIT: ContextVar[_Visit | None] = ContextVar("fsm_games visit", default=None)


def _visit() -> _Visit:
    visit = _VISIT.get()
    if visit is None:
        advice = "for a model of your own, use machine.attach(model) or to_transitions"
        raise EngineError(f"this engine runs the events of actors; {advice}")
    return visit


class TransitionsRunner(Runner):
    def __init__(self, program: Program, machine_class: MachineClass = transitions.Machine) -> None:
        self._program = program
        self._machine_class = machine_class

    def __reduce__(self) -> tuple[Any, ...]:
        return TransitionsRunner, (self._program, self._machine_class)

    def first_to_pass(self, candidates: Sequence[Candidate], base: Configuration | None) -> Fire:
        return self._triggering(candidates, False, base)

    def judged(self, candidate: Candidate, base: Configuration | None) -> Fire:
        return self._triggering([candidate], True, base)

    def _triggering(
        self, candidates: Sequence[Candidate], is_judged: bool, base: Configuration | None
    ) -> Fire:
        event = self.engine.events[candidates[0].transition.event]
        by_transition = {candidate.transition: candidate for candidate in candidates}
        leaf = candidates[0].leaf.key

        model = _Model if self._machine_class is transitions.Machine else _HookedModel
        has_regions = base is not None and len(base.leaves) > 1

        def fire(run: Run, payload: object) -> Fired:
            visit = _Visit(run, payload, by_transition, leaf, is_judged)
            outer = _VISIT.get()  # a callback may send to another actor
            try:
                _VISIT.set(visit)
                if payload is None:
                    has_fired = event.trigger(model(visit))
                else:
                    args, kwargs = unpacked(payload)
                    # `Event.trigger` has parameters of these names itself.
                    kwargs = {k: v for k, v in kwargs.items() if k not in ("self", "model")}
                    has_fired = event.trigger(model(visit), *args, **kwargs)
            finally:
                _VISIT.set(outer)
            if has_regions:
                run.configuration = run.configuration.interned()
            return (visit.change.microstep,) if has_fired else ()

        return fire

    @cached_property
    def engine(self) -> transitions.Machine:
        engine: Any = self._new_engine()
        self._add_leaves(engine)
        # `transitions` refuses a trigger that is named like this attribute, and none is named "*".
        engine.model_attribute = "*"
        self._add_rows(engine)
        engine.model_attribute = "state"
        for event in engine.events.values():
            if getattr(type(event), "_trigger") is getattr(transitions.Event, "_trigger"):  # noqa: B009
                vars(event)["_trigger"] = partial(_trigger_and_swallow_nothing, event)
        if self._machine_class is not transitions.Machine:
            engine.callback = partial(_with_the_data, engine.callback)
        return engine  # type: ignore[no-any-return]

    def _add_leaves(self, engine: Any) -> None:
        """Add the states. Callbacks cost time, so they get ours only where there is work."""
        program, chart = self._program, self._program.chart
        rows = [placed.row for placed in chart.rows]
        has_exits = (
            any(node.state.on_exit for node in chart.states)
            or any(row.update or forms.split_at_exits(row.before)[1] for row in rows)
            or any(each.reads_elapsed for each in program.callbacks.values())
        )
        has_entries = any(node.state.on_enter for node in chart.states)
        has_entries |= any(forms.length_from_data(row.trigger) for row in rows)
        for leaf in chart.leaves:
            on_exit, on_enter = [exits_and_updates] * has_exits, [entries] * has_entries
            engine.add_states(leaf.key, on_exit=on_exit, on_enter=on_enter, final=leaf.ends_machine)
        engine.initial = program.microsteps.start().leaves[0]

    def _add_rows(self, engine: Any) -> None:
        chart = self._program.chart
        for trigger in chart.triggers:  # in table order, and with those that are only deferred
            engine.add_transition(trigger, [], None)
        columns = {each: self._columns(each) for each in chart.transitions}
        for leaf in chart.leaves:
            for transition in transitions_by_priority(leaf):
                copies = {name: list(calls) for name, calls in columns[transition].items()}
                engine.add_transition(transition.event, leaf.key, _dest_of(transition), **copies)
                if transition.kind not in (Kind.GO, Kind.STAY):
                    added = engine.events[transition.event].transitions[leaf.key][-1]
                    kind: type = type(added)
                    added.__class__ = _with_changing_dest(kind)

    def _new_engine(self) -> transitions.Machine:
        make, chart = self._machine_class, self._program.chart
        options = make.keywords if isinstance(make, partial) else {}
        kind = make.func if isinstance(make, partial) else make
        if not (isinstance(kind, type) and issubclass(kind, transitions.Machine)):
            choices = 'None, "compiled", a transitions.Machine class or a partial of one'
            raise TypeError(f"runner is {choices}, not {make!r}")
        for base in kind.__mro__:
            if base.__name__ in _UNFIT_CLASSES and base.__module__.startswith("transitions."):
                raise TypeError(
                    f"{kind.__name__} cannot be a runner: {_UNFIT_CLASSES[base.__name__]}"
                )
        for option in _SET_BY_THE_TABLE:
            if options.get(option):
                raise TypeError(f"a runner cannot have the option {option!r}; the table sets it")
        name = {"name": chart.name} if chart.name and "name" not in options else {}
        engine = make(
            model=None,
            initial=None,
            auto_transitions=False,
            ignore_invalid_triggers=chart.ignores_invalid,
            **name,
        )
        if engine.has_queue:
            raise TypeError("a runner cannot be 'queued'; each actor has its own queue")
        for hook in filter(partial(getattr, engine), _UNHEARD_HOOKS):
            raise TypeError(f"a runner's {hook} would not hear of every event; {_USE_TRACK}")
        return engine

    def _columns(self, transition: Transition) -> dict[str, list[Callable[..., Any]]]:
        row = transition.row
        # Nothing tells a callback which row was chosen, so each row's last guard takes a note.
        declared = guards_of(transition)
        guards = [
            (wanted, _named(guard, _judging(transition, index, wanted, index == len(declared) - 1)))
            for index, (guard, wanted) in enumerate(declared)
        ] or [(True, _named("note_the_row", _judging(transition, None, True, True)))]
        conditions = [guard for wanted, guard in guards if wanted]
        # The engine tries all of a leaf's rows, but the plan may be for only some of them.
        is_shared = transition.event in (forms.SUCCEEDED, forms.FAILED, forms.TICK)
        is_shared = (
            is_shared or forms.is_timeout(transition.event) or bool(self._program.weighted_rows)
        )
        if is_shared or self._program.chart.root.width > 1:
            conditions.insert(0, _named("is_its_turn", partial(_is_its_turn, transition)))
        unless = [guard for wanted, guard in guards if not wanted]
        before, after_exits = forms.split_at_exits(row.before)
        effects = {
            column: [
                _named(declared, _running(transition, column, index))
                for index, declared in enumerate(declared)
            ]
            for column, declared in (
                ("prepare", row.prepare),
                ("before", before),
                ("after", row.after),
            )
        }
        if transition.kind is Kind.STAY and (row.update or after_exits):
            effects["before"].append(exits_and_updates)
        if transition.number in self._program.cooldowns.by_row:
            effects["after"].insert(0, start_cooldowns)
        return {"conditions": conditions, "unless": unless, **effects}


# The log of `transitions` shows these by name.


def exits_and_updates(*_: object, **__: object) -> None:
    visit = _visit()
    for call in visit.change.exits + visit.chosen.updates:
        call(visit.run, visit.payload)


def entries(*_: object, **__: object) -> None:
    visit = _visit()
    for call in visit.change.entries:
        call(visit.run, visit.payload)


def start_cooldowns(*_: object, **__: object) -> None:
    visit = _visit()
    for call in visit.chosen.cooling:
        call(visit.run, visit.payload)


def _named(declared: object, function: Any) -> Any:
    function.__name__ = function.__qualname__ = callback_name(declared)
    return function


def _is_its_turn(transition: Transition, /, *_: object, **__: object) -> bool:
    return transition in _visit().candidates


def _judging(
    transition: Transition, index: int | None, wanted: bool, is_last: bool
) -> Callable[..., bool]:
    def judge(*_: object, **__: object) -> bool:
        visit = _VISIT.get() or _visit()
        candidate = visit.candidates[transition]
        # `transitions` compares the answer with True or False, where we go by truthiness.
        is_asked = index is not None and not visit.is_judged
        if is_asked and bool(candidate.guards[index].call(visit.run, visit.payload)) is not wanted:  # type: ignore[index]
            return not wanted
        if is_last:
            visit.chosen, visit.change = candidate, candidate.fixed or candidate.change(visit.run)
        return wanted

    return judge


def _running(transition: Transition, column: str, index: int) -> Callable[..., None]:
    def run(*_: object, **__: object) -> None:
        visit = _VISIT.get() or _visit()
        candidate = visit.candidates.get(transition)
        if candidate is not None and not (column == "prepare" and visit.is_judged):
            getattr(candidate, column)[index](visit.run, visit.payload)

    return run


def _dest_of(transition: Transition) -> str | None:
    if transition.kind is not Kind.GO:
        return None if transition.row.dest is None else key_of(transition.row.dest)
    leaf: Node = transition.target
    while leaf.children:
        leaf = leaf.initial or leaf.children[0]
    return leaf.key


@cache
def _with_changing_dest(base: type) -> type:
    """The leaf that `pop()` or `history(...)` leads to is known only once the row is chosen."""

    def dest(self: Any) -> str:
        visit = _VISIT.get()
        change: StateChange | None = visit.change if visit else None
        return str(change.microstep.leaves[0] if change else vars(self)["dest"])

    return type(base.__name__, (base,), {"dest": property(dest)})
