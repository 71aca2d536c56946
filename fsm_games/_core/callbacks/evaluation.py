"""Turn a parsed expression into nested functions that can reach only the data and the payload."""

import ast
import operator
import types
from collections import deque
from collections.abc import Callable, Set
from numbers import Number
from typing import Any

from ..._table.expressions import CONSTANTS, BadExpression, Role, Tree, target_of
from ..._table.names import hint
from ..limits import MAX_PRODUCT_DIGITS
from .members import Member, Members, Use, has_method
from .replacing import replaced
from .signatures import RETURNED_A_COROUTINE, suspension_fault

Evaluate = Callable[[Any, Any], Any]  # takes the data and the payload

_LARGEST_PRODUCT = 10**MAX_PRODUCT_DIGITS
_PLAIN_NUMBERS = frozenset((int, float, bool))
# Through these, public attributes lead out of the data and into the program.
_MACHINERY = (
    type, types.ModuleType, types.FunctionType, types.MethodType, types.BuiltinFunctionType,
    types.FrameType, types.TracebackType, types.CodeType, types.GeneratorType,
    types.CoroutineType, types.AsyncGeneratorType,
)  # fmt: skip


def _number(value: object) -> Any:
    if type(value) in _PLAIN_NUMBERS or isinstance(value, Number):
        return value
    raise TypeError(f"arithmetic is on numbers, not on {value!r:.60}")


def _product(left: Any, right: Any) -> Any:
    product = left * right
    if type(product) is int and abs(product) >= _LARGEST_PRODUCT:
        raise OverflowError(f"a product has more than {MAX_PRODUCT_DIGITS:,} digits")
    return product


def _rounded(value: Any, digits: Any = None) -> Any:
    if digits is not None and abs(digits) > MAX_PRODUCT_DIGITS:
        raise OverflowError(f"round takes at most {MAX_PRODUCT_DIGITS:,} digits")
    return round(value, digits)


def _attribute(owner: object, name: str) -> Any:
    value = None if isinstance(owner, _MACHINERY) else getattr(owner, name)
    if isinstance(owner, _MACHINERY) or isinstance(value, _MACHINERY):
        raise TypeError(f"an expression reads data, and {name!r} is a method or other code")
    return value


_ARITHMETIC: dict[type, Evaluate] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: _product,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
}  # fmt: skip
_COMPARISONS: dict[type, Evaluate] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.In: lambda item, group: item in group, ast.NotIn: lambda item, group: item not in group,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min, "max": max, "abs": abs, "len": len, "round": _rounded,
}  # fmt: skip


def _comparison(sign: ast.cmpop, *sides: ast.expr) -> Evaluate:
    """A written list equals any collection with the same items, whatever its class."""
    test = _COMPARISONS[type(sign)]
    if not any(isinstance(side, ast.List | ast.Tuple) for side in sides):
        return test

    def by_items(left: Any, right: Any) -> Any:
        is_equality = isinstance(sign, ast.Eq | ast.NotEq)
        if is_equality and any(isinstance(each, Set) for each in (left, right)):
            return test(frozenset(left), frozenset(right))
        return test(_as_tuples(left), _as_tuples(right))

    return by_items


def _as_tuples(value: object) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple | deque) else value


def _like(old: object, items: tuple[Any, ...], usual: type) -> Any:
    """A written list becomes the kind of collection that it replaces."""
    if isinstance(old, deque):
        return deque(items, old.maxlen)
    kind = next((each for each in (list, tuple, set, frozenset) if isinstance(old, each)), usual)
    if kind is list:
        return [_like([], each, list) if type(each) is tuple else each for each in items]
    return kind(items)


def evaluator(tree: Tree, role: Role, members: Members | None, is_timed: bool) -> Evaluate:
    """Turn an expression into a function. An unknown name raises `BadExpression`.

    An update of a mutable object gives only the new value, which its caller sets and can undo. If
    it `is_timed`, it is given a pair in place of the payload: the payload, and `elapsed`.
    """
    builder = _Builder(members, is_timed)
    if isinstance(tree, ast.expr):
        if role in (Role.UPDATE, Role.EFFECT) and not builder.calls_a_method(tree):
            builder.value(tree)
            raise BadExpression("does nothing; write a change, as in gold = min(gold, 99)")
        return builder.value(tree)
    name, new = target_of(tree), builder.new_value(tree)
    if role is Role.UPDATE and members and members.is_frozen:
        return lambda data, payload: replaced(data, name, new(data, payload))
    if role is Role.UPDATE:
        return new
    if members and members.is_frozen:
        raise BadExpression("would change frozen data in place; put it under update")
    return lambda data, payload: setattr(data, name, new(data, payload))


class _Builder:
    def __init__(self, members: Members | None, is_timed: bool) -> None:
        self._members = members
        self._in_the_pair = ("payload", "elapsed") if is_timed else ()

    def new_value(self, tree: ast.Assign | ast.AugAssign) -> Evaluate:
        name = target_of(tree)
        member = self._field(name)
        if isinstance(member.value, property) and member.value.fset is None:
            raise BadExpression(f"sets {name!r}, which is a read-only property")
        if isinstance(tree, ast.AugAssign):
            return self.value(ast.BinOp(ast.Name(name), tree.op, tree.value))
        get = self.value(tree.value)
        if not isinstance(tree.value, ast.List | ast.Tuple):
            return get
        is_frozen = self._members is not None and self._members.is_frozen
        usual = tuple if is_frozen or isinstance(tree.value, ast.Tuple) else list
        return lambda data, payload: _like(getattr(data, name, None), get(data, payload), usual)

    def value(self, node: ast.expr) -> Evaluate:
        match node:
            case ast.Constant(constant):
                return lambda _data, _payload: constant
            case ast.Name(name) if name in self._in_the_pair:
                index = self._in_the_pair.index(name)
                return lambda _data, pair: pair[index]
            case ast.Name("payload"):
                return lambda _data, payload: payload
            case ast.Name(name) if name in CONSTANTS:
                return self.value(ast.Constant(CONSTANTS[name]))
            case ast.Name(name):
                if isinstance(self._field(name).value, property):
                    return lambda data, _: _awaiting_nothing(name, getattr(data, name))
                return lambda data, _: getattr(data, name)
            case ast.Attribute(owner, name):
                get_owner = self.value(owner)
                return lambda data, payload: _attribute(get_owner(data, payload), name)
            case ast.Subscript(owner, index):
                return self._pair(operator.getitem, owner, index)
            case ast.Tuple(items) | ast.List(items):
                getters = list(map(self.value, items))
                return lambda data, payload: tuple([get(data, payload) for get in getters])
            case ast.UnaryOp(sign, operand):
                return self._unary(sign, self.value(operand))
            case ast.BinOp(left, sign, right):
                apply = _ARITHMETIC[type(sign)]
                return self._pair(lambda a, b: apply(_number(a), _number(b)), left, right)
            case ast.BoolOp(word, operands):
                return _either_or_both(word, list(map(self.value, operands)))
            case ast.Compare(left, [sign], [right]):
                return self._pair(_comparison(sign, left, right), left, right)
            case ast.Compare(left, signs, rights):
                return self._chain(left, signs, rights)
        assert isinstance(node, ast.Call), "the parser lets nothing else through"
        return self._call(node)

    def calls_a_method(self, node: ast.expr) -> bool:
        is_call = isinstance(node, ast.Call) and self._members is not None
        return is_call and self._members.find(node.func.id) is not None  # type: ignore[attr-defined, union-attr]

    def _pair(self, apply: Evaluate, left: ast.expr, right: ast.expr) -> Evaluate:
        get_left, get_right = self.value(left), self.value(right)
        match left, right:
            case ast.Name(name), ast.Constant(constant) if name not in (
                *CONSTANTS,
                "payload",
                *self._in_the_pair,
            ) and not isinstance(self._field(name).value, property):
                return lambda data, _: apply(getattr(data, name), constant)  # most guards are this
        return lambda data, payload: apply(get_left(data, payload), get_right(data, payload))

    @staticmethod
    def _unary(sign: ast.unaryop, get: Evaluate) -> Evaluate:
        if isinstance(sign, ast.Not):
            return lambda data, payload: not get(data, payload)
        apply = operator.neg if isinstance(sign, ast.USub) else operator.pos
        return lambda data, payload: apply(_number(get(data, payload)))

    def _chain(self, first: ast.expr, signs: list[ast.cmpop], rest: list[ast.expr]) -> Evaluate:
        get_first = self.value(first)
        tests = list(map(_comparison, signs, [first, *rest], rest))
        steps = list(zip(tests, map(self.value, rest), strict=True))

        def chain(data: Any, payload: object) -> bool:
            left = get_first(data, payload)
            for test, get in steps:
                right = get(data, payload)
                if not test(left, right):
                    return False
                left = right
            return True

        return chain

    def _call(self, node: ast.Call) -> Evaluate:
        name: str = node.func.id  # type: ignore[attr-defined]
        if name in ("in_state", "cooldown", "weight"):
            is_theirs = has_method(self._members, name)
            advice = "rename the data's method" if is_theirs else "make that a guard of its own"
            raise BadExpression(f"has {name}() inside it, which is a form of the table's; {advice}")
        if name == "has_tag" and not has_method(self._members, name):
            advice = "it must be a guard of its own, in a table whose states have tags"
            raise BadExpression(f"uses has_tag(); {advice}")
        args = list(map(self.value, node.args))
        kwargs = {str(each.arg): self.value(each.value) for each in node.keywords}
        builtin = _FUNCTIONS.get(name)
        member = self._members and self._members.find(name)
        if builtin and not (member and callable(member.value)):
            if kwargs:  # a key= would call whatever it was given
                raise BadExpression(f"gives {name} a keyword; it takes plain values")
            return lambda data, payload: builtin(*[get(data, payload) for get in args])
        member = self._member(name)
        if not callable(member.value):
            raise BadExpression(f"calls {name!r}, which is not a method")
        if fault := suspension_fault(member.value):
            raise BadExpression(f"calls {name!r}, which {fault}")
        if (rng := member.signature.keyword("rng")) and rng.default is rng.empty:
            raise BadExpression(f"calls {name!r}, which takes rng; name it alone, as {name!r}")

        def call(data: Any, payload: object) -> Any:
            keywords = {keyword: get(data, payload) for keyword, get in kwargs.items()}
            answer = getattr(data, name)(*[get(data, payload) for get in args], **keywords)
            return _awaiting_nothing(name, answer)

        return call

    def _field(self, name: str) -> Member:
        member = self._member(name)
        if member.use in (Use.METHOD, Use.FUNCTION):
            raise BadExpression(f"has {name!r}, which is a method; to call it, write {name}()")
        return member

    def _member(self, name: str) -> Member:
        if self._members is None:
            advice = "declare data in the table, or give a type: Machine(table, MyData)"
            raise BadExpression(f"has the name {name!r}, but there is no data; {advice}")
        member = self._members.find(name)
        if member is None:
            owner, nearest = self._members.owner.__name__, hint(name, self._members.public)
            cause = f"has {name!r}, which is not an attribute of {owner}{nearest}"
            raise BadExpression(cause + self._members.advice)
        return member


def _either_or_both(word: ast.boolop, operands: list[Evaluate]) -> Evaluate:
    if len(operands) == 1:
        return operands[0]
    half = len(operands) // 2
    left, right = _either_or_both(word, operands[:half]), _either_or_both(word, operands[half:])
    if isinstance(word, ast.And):
        return lambda data, payload: left(data, payload) and right(data, payload)
    return lambda data, payload: left(data, payload) or right(data, payload)


def _awaiting_nothing(name: str, answer: Any) -> Any:
    if type(answer) is types.CoroutineType:
        answer.close()
        raise TypeError(f"{name!r} {RETURNED_A_COROUTINE}")
    return answer
