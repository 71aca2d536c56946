"""What a designer may write in place of a callback's name. It is parsed here, and never run."""

import ast
import warnings
from enum import Enum
from functools import lru_cache

from .limits import MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH

CONSTANTS = {"true": True, "false": False, "null": None, "none": None, "TRUE": True, "FALSE": False}
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)

_ALLOWED = (
    *ARITHMETIC, ast.Assign, ast.Attribute, ast.AugAssign, ast.BinOp, ast.BoolOp, ast.Call,
    ast.Compare, ast.Constant, ast.List, ast.Name, ast.Not, ast.Subscript, ast.Tuple, ast.UAdd,
    ast.UnaryOp, ast.USub, ast.boolop, ast.cmpop, ast.expr_context, ast.keyword,
)  # fmt: skip

Tree = ast.expr | ast.Assign | ast.AugAssign


class Role(Enum):
    """What a callback is for."""

    GUARD = "guard"
    UPDATE = "update"
    EFFECT = "effect"
    LENGTH = "timeout"
    TASK = "task"


class BadExpression(Exception):
    """An expression cannot be used. The message is worded to follow the expression's text."""


@lru_cache(maxsize=4096)
def parse(text: str, role: Role) -> Tree:
    tree = _statement(text)
    _check(tree, 1)
    is_change = isinstance(tree, ast.Assign | ast.AugAssign)
    if role is Role.TASK:
        raise BadExpression("is not a name; a task is an async method or function")
    if role in (Role.GUARD, Role.LENGTH) and is_change:
        raise BadExpression("is a change, where a value is needed; to compare, write ==")
    if role in (Role.UPDATE, Role.EFFECT) and not is_change and not isinstance(tree, ast.Call):
        raise BadExpression("does nothing; write a name, a call or one change, as in gold -= 10")
    return tree


def target_of(change: ast.Assign | ast.AugAssign) -> str:
    targets = change.targets if isinstance(change, ast.Assign) else [change.target]
    if len(targets) > 1 or not isinstance(targets[0], ast.Name):
        raise BadExpression("must change one name of the data, as in gold -= 10")
    return targets[0].id


def names_in(tree: Tree) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _statement(text: str) -> Tree:
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise BadExpression(f"is longer than {MAX_EXPRESSION_LENGTH:,} characters")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice on Python's style
            # A cell may wrap over several lines.
            statements = ast.parse(" ".join(text.splitlines()).strip()).body
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        cause = str(getattr(error, "msg", "it nests too deep")).partition(". ")[0]
        raise BadExpression(f"is neither a name nor an expression ({cause})") from None
    match statements:
        case [ast.Expr(value)]:
            return value
        case [ast.Assign() | ast.AugAssign() as change]:
            target_of(change)
            return change
    raise BadExpression("is not one name, one expression or one change")


def _check(node: ast.AST, depth: int) -> None:
    if depth > MAX_EXPRESSION_DEPTH and isinstance(node, ast.expr):
        raise BadExpression(f"nests more than {MAX_EXPRESSION_DEPTH} deep")
    if fault := _fault(node):
        raise BadExpression(fault)
    for child in ast.iter_child_nodes(node):
        _check(child, depth + 1)


def _fault(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name) | ast.Attribute(_, name) if name.startswith("_"):
            return f"reads {name!r}, which is private"
        case ast.Call(function) if not isinstance(function, ast.Name):
            return "calls what is not a method of the data itself"
        case ast.keyword(None):
            return "uses **, which expressions do not have"
        case ast.Constant(value) if not isinstance(value, str | int | float | None):
            return f"holds {value!r}, which is neither a number nor text"
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) if not isinstance(
            operator, ARITHMETIC
        ):
            return "uses an operator that expressions do not have; they have + - * / // and %"
        case ast.Compare(_, operators, operands):
            for operator_, operand in zip(operators, operands, strict=True):
                if isinstance(operator_, ast.Is | ast.IsNot) and not _is_singleton(operand):
                    return "uses 'is' with something other than null, true or false; write =="
    if not isinstance(node, _ALLOWED):
        return f"uses {ast.unparse(node) or '~'!r}, a kind of Python that expressions do not have"
    return None


def _is_singleton(node: ast.expr) -> bool:
    if isinstance(node, ast.Name):
        return node.id in CONSTANTS
    return isinstance(node, ast.Constant) and isinstance(node.value, bool | None)
