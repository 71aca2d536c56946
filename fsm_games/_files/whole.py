"""Write a file whole, or leave the old one as it was."""

import os
import secrets
import shutil
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    real = path.resolve()
    # Nothing can take the place of a pipe or a terminal, nor of a file in a read-only folder.
    if path.exists() and not (path.is_file() and os.access(real.parent, os.W_OK)):
        path.write_bytes(content)
        return
    draft = real.with_name(f".{secrets.token_hex(6)}.part")
    try:
        draft.write_bytes(content)
        if real.exists():
            real.open("ab").close()  # a file that is read-only stays so
            shutil.copymode(real, draft)
        os.replace(draft, real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
