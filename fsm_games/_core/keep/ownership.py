"""Tell the user's own code from Python's and from an installed library's."""

import sys
from functools import lru_cache
from pathlib import Path

_INSTALL_FOLDERS = frozenset(("site-packages", "dist-packages"))
# PyInstaller puts all modules in one archive, so our hook lists the installed ones in this file.
FROZEN_LIST = "fsm_games_libraries.txt"

# The top-level packages of machines' data classes. A game may itself be installed with pip.
GAME_PACKAGES: set[str] = {"__main__"}


def package_of(thing: object) -> str:
    """The top-level package of a class or a function."""
    return str(getattr(thing, "__module__", "")).partition(".")[0]


def is_own(kind: type) -> bool:
    return is_own_module(package_of(kind))


def is_pythons(kind: type) -> bool:
    return package_of(kind) in sys.stdlib_module_names and not is_own(kind)


def is_own_module(name: object) -> bool:
    package = str(name).partition(".")[0]
    if package in GAME_PACKAGES:
        return True
    module = sys.modules.get(package)
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    return not _is_a_library(package, place)


@lru_cache(maxsize=512)
def _is_a_library(package: str, place: str | None) -> bool:
    if package == "fsm_games" or package in sys.stdlib_module_names:
        return True
    if place is None:
        return False
    path = Path(place)
    if not _INSTALL_FOLDERS.isdisjoint(path.parts):
        return True
    return package in _installed_in(path.parents[1] if path.stem == "__init__" else path.parent)


@lru_cache(maxsize=64)
def _installed_in(folder: Path) -> frozenset[str]:
    """The packages that were installed beside a game: in its zip, its folder or its bundle."""
    if (folder / FROZEN_LIST).is_file():
        return frozenset((folder / FROZEN_LIST).read_text("utf-8").split())
    if not folder.is_file() and not any(folder.glob("*.dist-info")):
        return frozenset()
    from importlib.metadata import distributions  # it is slow to import, and seldom needed

    records = (each.read_text("RECORD") or "" for each in distributions(path=[str(folder)]))
    files = (line.partition(",")[0] for record in records for line in record.splitlines())
    return frozenset(file.partition("/")[0].removesuffix(".py") for file in files)
