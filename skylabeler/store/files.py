"""Writing files so that a kill or a full disk leaves the old one whole."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

_LITTER = re.compile(r"\.part$|^\._|^(?:\.DS_Store|\.directory|Thumbs\.db|desktop\.ini)$")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    draft = path.with_name(f".{path.name}.{token_hex(4)}.part")
    try:
        yield draft
        sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def is_litter(path: Path) -> bool:
    """Unfinished drafts, and what file managers leave in a folder that someone has looked at."""
    return bool(_LITTER.search(path.name))
