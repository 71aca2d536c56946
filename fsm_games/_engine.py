"""The one door through which saves, analysis, players, asyncio and the tools reach the engine.

The engine's files can move with no change to those packages, and what they rely on is listed here.
"""

from ._core.callbacks.call_sites import CallContext
from ._core.callbacks.callback import Callback
from ._core.callbacks.evaluation import evaluator
from ._core.callbacks.members import hashes_by_value
from ._core.callbacks.payloads import Args
from ._core.callbacks.signatures import annotations_of, needs_two_arguments, suspension_fault
from ._core.data_checks import warnings_of
from ._core.document import Position, describe, events_in
from ._core.errors import (
    EngineError,
    LimitError,
    Mismatch,
    ReplayError,
    SaveError,
    add_note,
    as_save_error,
    first_of,
)
from ._core.keep.groups import is_a_group
from ._core.keep.image import NO_OBJECTS, Image, Names, Objects
from ._core.keep.inventory import Inventory, differences, inventory_of
from ._core.keep.kept import Kept, as_data, owner_of
from ._core.keep.layouts import is_mutable, layout_of
from ._core.migration import Fitter
from ._core.outcome import REFUSED, Outcome
from ._core.program import Codecs, Program, checked_callbacks
from ._core.step.candidates import first_refusal
from ._core.step.luck import seeded
from ._core.step.memory import (
    BLANK,
    Memory,
    Stacks,
    first_due,
    rebased,
    suspensions_in,
    with_each_timer,
    with_luck,
    with_timers,
    without_first_timer,
)
from ._core.step.options import Judge
from ._core.step.planner import PURE_PLANNERS, Planner
from ._core.step.run import BareLoop, Configuration, Fired, Plan, Run, Value
from ._core.step.transaction import transact
from ._core.step.triggers import find_event
from ._core.timers.buffer import EventEntry, buffered, held_triggers, without_buffered
from ._core.timers.speed import Pace
from ._core.timers.stopwatch import Stopwatch, reading
from ._core.timers.timeout import Timeout, timeouts_of
from ._core.timers.timer import (
    PICOSECONDS,
    SLACK,
    Running,
    Timer,
    to_picoseconds,
    to_seconds,
    with_ties_in_order,
)
from ._runners.compiled import CompiledRunner
from ._runtime.actor import START_ROWS, Actor, judge_of, run_of
from ._runtime.attach.attached import Attached
from ._runtime.attach.checks import check_attachable
from ._runtime.backlog import name_the_actor
from ._runtime.clock import needs_frames, pass_time_alone
from ._runtime.listeners import Observer, set_listeners
from ._runtime.loop import Driver, LiveRun, Loop
from ._runtime.machine import Machine, planners_of
from ._runtime.pure_step import Stepper, stepper_for
from ._runtime.snapshot import (
    Snapshot,
    as_snapshot,
    present_value,
    snapshot_of,
    unknown_state,
    value_for,
    value_of,
)
from ._runtime.step_record import RESTORE, Step, details_of
from ._runtime.world.scheduler import Scheduler, scheduler_of
from ._runtime.world.world import World
from ._runtime.world.world_run import WorldRun
