"""The expressions that JavaScript and tables have in common, translated either way. None is run."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from ..._table import forms
from ..._table.expressions import CONSTANTS, BadExpression, Role, parse
from ..._table.limits import MAX_EXPRESSION_LENGTH

_TOKEN = re.compile(r"""'(?:[^'\\]|\\[\\'"nt])*'|"(?:[^"\\]|\\[\\'"nt])*"|[=!]==?|&&|\|\||\w+|\S""")
# Python's ~ binds as tightly as JavaScript's !, and its `not` does not.
_SPELLINGS = {"===": "==", "!==": "!=", "&&": " and ", "||": " or ", "!": "~", "undefined": "null"}
_NOT_SHARED = {"~", "#", "\\", "'", '"', "and", "or", "not", "in", "is", "payload", "elapsed"}
_SIGNS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.And: "&&", ast.Or: "||",
    ast.Eq: "===", ast.NotEq: "!==", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Not: "!", ast.USub: "-",
}  # fmt: skip
RESERVED = {
    "arguments", "case", "catch", "const", "debugger", "default", "delete", "do", "enum", "eval",
    "export", "extends", "function", "instanceof", "let", "new", "static", "super", "switch",
    "this", "throw", "typeof", "undefined", "var", "void", "In", "Math",
}  # fmt: skip
_MATH = ("min", "max", "abs")


def has_loose_signs(script: str) -> bool:
    """Tell whether it has an operator that acts otherwise in JavaScript than in Python."""
    return not {"==", "!=", "%"}.isdisjoint(_TOKEN.findall(script))


def value_from(script: str) -> str:
    return _checked(_tree(script))


def guards_from(script: str) -> tuple[list[str], list[str]]:
    """The `conditions` and the `unless` that say the same."""
    tree = _tree(script)
    is_all_of = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    conditions, unless = [], []
    for part in tree.values if is_all_of else [tree]:  # type: ignore[attr-defined]
        match part:
            case ast.Call(ast.Name("In"), [ast.Constant(str(state))]):
                conditions.append(forms.in_state(state))
            case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("In"), [ast.Constant(str(state))])):
                unless.append(forms.in_state(state))
            case ast.UnaryOp(ast.Not(), ast.Name(name)):
                unless.append(name)
            case _:
                conditions.append(_checked(part))
    return conditions, unless


def _checked(tree: ast.expr) -> str:
    text = ast.unparse(tree)
    for node in ast.walk(parse(text, Role.GUARD)):
        match node:
            case ast.Call(ast.Name("In")):
                raise BadExpression("has In() other than as one of the parts that && joins")
            case ast.Compare(_, [_, _, *_]) | ast.FloorDiv() | ast.Tuple() | ast.keyword():
                raise BadExpression("would mean something else here")
    return text


def _tree(script: str) -> ast.expr:
    try:
        if len(script) > MAX_EXPRESSION_LENGTH or _NOT_SHARED & set(_TOKEN.findall(script)):
            raise SyntaxError
        text = _TOKEN.sub(lambda token: _SPELLINGS.get(token[0], token[0]), script)
        tree: ast.expr = _Ours().visit(
            ast.parse(" ".join(text.splitlines()).strip(), mode="eval").body
        )
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise BadExpression("is JavaScript that no expression of a table can say") from None
    return tree


class _Ours(ast.NodeTransformer):
    def visit_Invert(self, _node: ast.Invert) -> ast.AST:
        return ast.Not()

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        match node:
            case ast.Attribute(ast.Name("_event"), "data"):
                return ast.Name("payload")
            case ast.Attribute(ast.Name("context"), name):
                return ast.Name(name)
            case ast.Attribute(ast.Name("Math"), name) if name in _MATH:
                return ast.Name(name)
            case ast.Attribute(owner, "length"):
                return ast.Call(ast.Name("len"), [self.visit(owner)], [])
        return self.generic_visit(node)


def script_of(tree: ast.AST, data: Mapping[str, Any]) -> str:
    """Write an expression as JavaScript. The first values in `data` tell the types."""

    def kind(node: ast.AST) -> type | None:
        value = node.value if isinstance(node, ast.Constant) else data.get(getattr(node, "id", ""))
        if isinstance(node, ast.BinOp) or type(value) in (int, float):
            return float
        return type(value) if value is not None or isinstance(node, ast.Constant) else None

    owners = [node.value for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    for node in ast.walk(tree):
        match node:
            case ast.Name(name) if name in RESERVED:
                raise BadExpression(f"has {name!r}, a word that JavaScript keeps for itself")
            case ast.Name(name) if (
                isinstance(data.get(name), tuple | Mapping) and node not in owners
            ):
                raise BadExpression(
                    f"has {name!r}, a collection, which JavaScript judges otherwise"
                )
            case ast.Call(ast.Name("min" | "max" as name), [_]):
                raise BadExpression(f"has {name} of a list, which JavaScript says otherwise")
            case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
                is_spelt_out = not CONSTANTS.keys().isdisjoint(map(ast.unparse, (left, right)))
                kinds = {kind(left), kind(right)}
                if kinds == {bool, float} or (kinds == {None} and not is_spelt_out):
                    raise BadExpression(
                        "may compare lists, or a boolean with a number, as JavaScript does not"
                    )
    return _script(tree)


def _script(node: ast.AST) -> str:
    match node:
        case ast.Constant(value):
            return json.dumps(value)
        case ast.Name("payload"):
            return "_event.data"
        case ast.Name(name) if name != "elapsed":
            return json.dumps(CONSTANTS[name]) if name in CONSTANTS else name
        case ast.Attribute(owner, name) if name != "length":
            return f"{_script(owner)}.{name}"
        case ast.UnaryOp(sign, operand) if type(sign) in _SIGNS:
            return f"({_SIGNS[type(sign)]}{_script(operand)})"
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
            type(sign) in _SIGNS
        ):
            return f"({_script(left)} {_SIGNS[type(sign)]} {_script(right)})"
        case ast.BoolOp(word, operands):
            return "(" + f" {_SIGNS[type(word)]} ".join(map(_script, operands)) + ")"
        case ast.Call(ast.Name(name), arguments, []) if name not in ("len", "round"):
            return f"{'Math.' * (name in _MATH)}{name}({', '.join(map(_script, arguments))})"
    raise BadExpression(f"has {ast.unparse(node)!r}, which JavaScript says otherwise")
