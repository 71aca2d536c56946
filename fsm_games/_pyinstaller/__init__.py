"""PyInstaller finds this through an entry point, so a frozen game needs no flag."""

from pathlib import Path


def hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
