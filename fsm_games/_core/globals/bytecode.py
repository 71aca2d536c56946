"""What a function does with names, read from its bytecode, so that no source is needed.

The *depth* of a use is how many levels of the value it only reads. `TABLE[key]` has a depth of 1,
since the item may then be changed. `TABLE[key] > 3` can change nothing at any depth. What we do not
recognise has a depth of 0, so a new Python can make us watch more, but never less.
"""

import dis
import math
from collections import deque
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

READ_ONLY = math.inf
ANY_ATTRIBUTE = "*"  # as `getattr(self, name)` may mean

_LOADS = {"LOAD_GLOBAL": "global", "LOAD_NAME": "global", "LOAD_DEREF": "closure"}
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
_OPERATORS = ("BINARY_OP", "BINARY_SUBSCR", "COMPARE_OP", "CONTAINS_OP", "IS_OP")
_TESTS = ("POP_JUMP", "TO_BOOL", "UNARY_", "FORMAT_")
_IDLE = ("EXTENDED_ARG", "NOP", "PUSH_NULL", "KW_NAMES", "NOT_TAKEN")
_READING_METHODS = frozenset(("get", "items", "keys", "values", "index", "count", "copy"))
_CONTAINER_METHODS = frozenset(name for kind in (list, dict, set, deque) for name in dir(kind))
_READING_CALLS = frozenset((
    "all", "any", "choice", "choices", "dict", "enumerate", "frozenset", "isinstance", "join",
    "len", "list", "max", "min", "print", "product", "repr", "reversed", "sample", "set", "sorted",
    "str", "sum", "tuple", "zip",
))  # fmt: skip


class NameUse(NamedTuple):
    scope: str  # "global", "closure" or "import"
    name: str
    chain: tuple[str, ...]  # the attributes that follow it, as in `numpy.random.rand`
    depth: float
    is_changed: bool  # plainly, as by `LOG.append(...)` or `score = 0`


class Reading(NamedTuple):
    uses: list[NameUse]
    attributes: dict[str, float]  # each that it loads, with the least depth
    stored: set[str]  # the attributes that it assigns, other than on its first parameter
    stored_on_self: set[str]


@lru_cache(maxsize=4096)
def read(code: CodeType) -> Reading:
    """Read a function's code, and that of the functions inside it."""
    reading, codes = Reading([], {}, set(), set()), [code]
    for each in codes:  # the list grows as it is walked
        codes += (inner for inner in each.co_consts if isinstance(inner, CodeType))
        steps = [step for step in dis.get_instructions(each) if step.opname not in _IDLE]
        for index in range(len(steps)):
            _read_step(steps, index, code, reading)
    return reading


def _read_step(steps: list[dis.Instruction], index: int, code: CodeType, reading: Reading) -> None:
    opname, name = steps[index].opname, steps[index].argval
    if opname in _LOADS and name in ("getattr", "setattr", "vars"):
        attribute = _spelt_name(steps, index + 2 + len(_chain(steps, index + 1)))
        reading.attributes[attribute] = 0
        reading.stored.update([attribute] * (name != "getattr"))
    elif opname in _LOADS:
        use = NameUse(_LOADS[opname], name, _chain(steps, index), *_follow(steps, index))
        reading.uses.append(use)
    elif opname in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF"):
        scope = "closure" if opname == "STORE_DEREF" else "global"
        reading.uses.append(NameUse(scope, name, (), READ_ONLY, True))
    elif opname == "IMPORT_NAME":
        reading.uses.append(NameUse("import", name, (), 0, False))
    elif opname in _ATTRIBUTE_LOADS:
        depth = _follow(steps, index)[0]
        reading.attributes[name] = min(depth, reading.attributes.get(name, depth))
    elif opname in ("STORE_ATTR", "DELETE_ATTR"):
        reading.attributes.setdefault(name, READ_ONLY)
        is_on_self = _owner(steps, index) in code.co_varnames[: min(code.co_argcount, 1)]
        (reading.stored_on_self if is_on_self else reading.stored).add(name)


def _spelt_name(steps: list[dis.Instruction], index: int) -> str:
    """The second argument of `getattr` or `setattr`, if it is a plain literal."""
    if index + 1 < len(steps) and steps[index].opname == "LOAD_CONST":
        name = steps[index].argval
        if isinstance(name, str) and name.isidentifier() and not name.endswith("_"):  # or a prefix
            return name
    return ANY_ATTRIBUTE


def _owner(steps: list[dis.Instruction], index: int) -> object:
    """The variable whose attribute a step assigns, as in `self.hp = 0` or `self.hp -= 1`."""
    before = index - 1
    if steps[before].opname == "SWAP":
        loads = (n for n in range(before, 1, -1) if steps[n].argval == steps[index].argval)
        before = next((n - 2 for n in loads if steps[n - 1].opname == "COPY"), before)
    name = steps[before].argval
    name = name[-1] if isinstance(name, tuple) and name else name  # two loads in one step
    return name if "LOAD_FAST" in steps[before].opname or "DEREF" in steps[before].opname else None


def _chain(steps: list[dis.Instruction], index: int) -> tuple[str, ...]:
    names = []
    for step in steps[index + 1 :]:
        if step.opname == "COPY" and step.arg == 1:
            continue
        if step.opname not in (*_ATTRIBUTE_LOADS, "STORE_ATTR"):
            break
        names.append(step.argval)
    return tuple(names)


def _follow(steps: list[dis.Instruction], start: int) -> tuple[float, bool]:
    """Follow the value that a step loads. Return its depth, and whether it is plainly changed."""
    depth = above = 0  # `above` counts the values that lie on it on the stack
    for step in steps[start + 1 : start + 60]:
        opname, effect = step.opname, _effect(step)
        if above == 1 and (opname == "BINARY_SUBSCR" or step.argrepr == "[]"):
            depth, above = depth + 1, 0
        elif above == 1 and opname in ("STORE_SUBSCR", "DELETE_SUBSCR", "COPY"):
            return depth, True
        elif above <= 1 and opname in _OPERATORS:
            is_in_place = above == 1 and opname == "BINARY_OP" and step.argrepr.endswith("=")
            return (depth, True) if is_in_place else (READ_ONLY, False)
        elif opname in ("PRECALL", "CALL") and above < step.argval:
            return depth + (_callee(steps, start, step.argval - above) in _READING_CALLS), False
        elif above == 0 and opname in _ATTRIBUTE_LOADS:
            if step.argval in _CONTAINER_METHODS:
                is_reading = step.argval in _READING_METHODS
                return depth + is_reading, not is_reading
            if effect:  # it is a method that is about to be called
                return depth, False
            depth += 1
        elif above == 0 and opname.startswith(_TESTS):
            return READ_ONLY, False
        elif above == 0 and opname == "GET_ITER":
            return depth + 1, False
        elif above + effect <= 0 or opname in ("COPY", "SWAP") or "JUMP" in opname:
            return depth, False
        else:
            above += effect
    return depth, False


def _effect(step: dis.Instruction) -> int:
    return dis.stack_effect(step.opcode, step.arg)


def _callee(steps: list[dis.Instruction], index: int, position: int) -> object:
    """The name of the function that is given the value of this step, as that argument."""
    while position > 0 and index > 0:
        position -= _effect(steps[index])
        index -= 1
    return steps[index].argval if isinstance(steps[index].argval, str) else None
