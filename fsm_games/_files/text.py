"""Read a file of ours as text, within limits. `docs/limits.md` lists them."""

from pathlib import Path

from .._table.limits import MAX_DEPTH, MAX_FILE_BYTES

MAX_NESTING = 2 * MAX_DEPTH + 12  # each level of states takes a list and a mapping
MAX_VALUES = 1_500_000  # names, lists and mappings in YAML or JSON, with aliases expanded; cells


class UnreadableFile(Exception):
    """Its message names the place and the cause."""


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableFile(f"{path}: the file is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return path.read_bytes()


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
