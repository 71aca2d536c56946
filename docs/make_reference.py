"""Write reference.md from the docstrings. Run: python docs/make_reference.py"""

import inspect
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from types import ModuleType

import fsm_games
from fsm_games import aio, analysis, players

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Every public name. `python docs/make_reference.py` makes this page from the docstrings.
"""
# These come from the library's functions; their constructors are not for calling.
HANDED_OUT = {
    "Actor", "Clock", "Estimate", "Event", "Graph", "Option", "Report", "Snapshot", "Solution",
    "Step", "WorldSnapshot",
}  # fmt: skip


def reference() -> str:
    parts = [part for module in (fsm_games, analysis, players, aio) for part in _module(module)]
    return "\n".join([INTRODUCTION, *parts])


def _module(module: ModuleType) -> Iterator[str]:
    names = sorted(module.__all__, key=lambda name: (name.lower(), name))
    yield f"## {module.__name__}\n"
    for name in names:
        value = getattr(module, name)
        is_called = not (name in HANDED_OUT or _is_a(value, BaseException, Enum))
        yield f"### {name}\n"
        if is_called:
            yield f"`{name}{_parameters(value)}`\n"
        yield f"{_text(value, name)}\n"
        if inspect.isclass(value) and (members := list(_members(value))):
            yield "\n".join(members) + "\n"


def _is_a(value: object, *kinds: type) -> bool:
    return inspect.isclass(value) and issubclass(value, kinds)


def _members(owner: type) -> Iterator[str]:
    ours = [base for base in reversed(owner.__mro__) if base.__module__.startswith("fsm_games")]
    members = {name: member for base in ours for name, member in vars(base).items()}
    for name, member in members.items():
        is_method = inspect.isfunction(member)
        is_property = "property" in type(member).__name__
        if not name.startswith("_") and (is_method or is_property):
            heading = f"{name}{_parameters(member)}" if is_method else name
            yield f"- `{heading}`: {' '.join(_text(member, f'{owner.__name__}.{name}').split())}"


def _parameters(function: object) -> str:
    """The signature without its types, which an editor shows better."""
    bare = [
        each.replace(annotation=each.empty, default=_shown(each))
        for name, each in inspect.signature(function).parameters.items()
        if name != "self"
    ]
    return str(inspect.Signature(bare))


def _shown(parameter: inspect.Parameter) -> object:
    """A payload that is left out is None, whatever marks that inside the library."""
    is_optional = parameter.default is not parameter.empty
    return None if parameter.name == "payload" and is_optional else parameter.default


def _text(value: object, name: str) -> str:
    if not value.__doc__ or value.__doc__.startswith(f"{name}("):
        raise ValueError(f"{name} has no docstring")
    return inspect.cleandoc(value.__doc__)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
