"""Write reference.md from the docstrings. Run: python docs/make_reference.py"""

import inspect
import re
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
    """A name that has a list of arguments or members gets a section. The rest share one list."""
    names = sorted(module.__all__, key=lambda name: (name.lower(), name))
    brief, sections = [], []
    for name in names:
        value = getattr(module, name)
        is_called = not (name in HANDED_OUT or _is_a(value, BaseException, Enum))
        call, text = f"`{name}{_parameters(value) if is_called else ''}`", _text(value, name)
        members = "\n".join(_members(value)) if inspect.isclass(value) else ""
        has_arguments = "\n- " in text
        if has_arguments or members:
            about = f"{call}: {text}" if is_called else text
            parts = [f"### {name}", about, has_arguments and members and "It has:", members]
            sections += [f"{part}\n" for part in parts if part]
        else:
            brief.append(f"- {call}: {' '.join(text.split())}")
    yield f"## {module.__name__}\n"
    yield from ["\n".join(brief) + "\n"] * bool(brief)
    yield from sections


def _is_a(value: object, *kinds: type) -> bool:
    return inspect.isclass(value) and issubclass(value, kinds)


def _members(owner: type) -> Iterator[str]:
    ours = [base for base in reversed(owner.__mro__) if base.__module__.startswith("fsm_games")]
    members = {name: member for base in ours for name, member in vars(base).items()}
    if owner is fsm_games.Snapshot:  # it answers the same questions as an actor
        shared = [name for name in members if name[0] != "_" and _is_the_actors(owner, name)]
        members = {name: member for name, member in members.items() if name not in shared}
        yield f"- {', '.join(f'`{name}`' for name in shared)}: As for an [actor](#actor)."
    for name, member in members.items():
        is_method = inspect.isfunction(member)
        is_property = "property" in type(member).__name__
        if not name.startswith("_") and (is_method or is_property):
            heading = f"{name}{_parameters(member)}" if is_method else name
            text, *arguments = _text(member, f"{owner.__name__}.{name}").split("\n- ")
            yield "\n  - ".join([f"- `{heading}`: {' '.join(text.split())}", *arguments])


def _is_the_actors(owner: type, name: str) -> bool:
    return inspect.getattr_static(fsm_games.Actor, name, None) is inspect.getattr_static(
        owner, name
    )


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
    whole = inspect.cleandoc(value.__doc__).replace("\nAttributes:\n", "\nArgs:\n")
    text, _, arguments = whole.partition("\nArgs:\n")
    listed = re.findall(r"^    (\S[^:]*): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
    items = (f"- `{names}`: {' '.join(about.split())}" for names, about in listed)
    return "\n".join([text, *items])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
