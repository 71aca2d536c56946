"""Read a file of ours as text, within limits. `docs/limits.md` lists them."""

import posixpath
from pathlib import Path, PurePosixPath
from typing import Any

from .._table.limits import MAX_DEPTH, MAX_FILE_BYTES

MAX_NESTING = 2 * MAX_DEPTH + 12  # each level of states takes a list and a mapping
MAX_VALUES = 1_500_000  # names, lists and mappings in YAML or JSON, with aliases expanded; cells


class UnreadableFile(Exception):
    """A file cannot be read as a table. The message names the place and the cause."""


class Resource:
    """A file of a zipped package, with as much of a `Path` as the readers use."""

    def __init__(self, file: Any, shown: PurePosixPath | None = None) -> None:
        self._file, self._shown = file, shown or PurePosixPath("(package)", file.name)
        self.suffix, self.open = self._shown.suffix, file.open

    @property
    def parent(self) -> "Resource":
        return Resource(self._file.parent, self._shown.parent)

    def __truediv__(self, name: str) -> "Resource":
        return Resource(self._file / name, self._shown / name)

    def resolve(self) -> PurePosixPath:
        return PurePosixPath(posixpath.normpath(self._shown))

    def __str__(self) -> str:
        return str(self._shown)


def read_bytes(path: Path) -> bytes:
    content = bytearray()
    with path.open("rb") as file:
        # In pieces, since one read of the most that is allowed would reserve that much memory.
        while len(content) <= MAX_FILE_BYTES and (piece := file.read(2**16)):
            content += piece
    if len(content) > MAX_FILE_BYTES:
        raise UnreadableFile(f"{path}: the file is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return bytes(content)


def read_text(path: Path) -> str:
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = 1 + content.count(b"\n", 0, error.start)
        raise UnreadableFile(
            f"{path}:{line}: the file is not UTF-8. Save it again as UTF-8 "
            "(in Excel: Save As, 'CSV UTF-8'; in an editor: encoding UTF-8)"
        ) from None
