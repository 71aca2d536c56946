"""Read a file of ours as text, within limits. `docs/limits.md` lists them."""

from pathlib import Path

from .._table.limits import MAX_DEPTH

MAX_FILE_BYTES = 64 * 2**20
MAX_NESTING = 2 * MAX_DEPTH + 12  # each level of states takes a list and a mapping
MAX_VALUES = 1_500_000  # names, lists and mappings in YAML or JSON, with aliases expanded


class UnreadableFile(Exception):
    """Its message names the place and the cause."""


def decode(content: bytes, path: Path, first_line: int = 1) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + content.count(b"\n", 0, error.start)
        raise UnreadableFile(
            f"{path}:{line}: the file is not UTF-8. Save it again as UTF-8 "
            "(in Excel: Save As, 'CSV UTF-8'; in an editor: encoding UTF-8)"
        ) from None


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnreadableFile(f"{path}: the file is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return decode(path.read_bytes(), path)
