"""Finding the frames among all that capture software leaves in its folders."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from skylabeler.frames.frame import FrameError

_SUFFIX = re.compile(r"\.(?:(?:fits?|fts)(?:\.(?:gz|bz2|fz))?|fz|jpe?g|png|tiff?)$", re.IGNORECASE)
_PRODUCTS = r"thumb(?:nail)?s?|keogram(?:me)?s?|star[-_ ]?trails?|panoramas?"
_PRODUCT_FOLDER = re.compile(rf"{_PRODUCTS}|darks|@eadir|__macosx|\$recycle\.bin", re.IGNORECASE)
_PRODUCT_FILE = re.compile(rf"(?:^|[-_. ])(?:{_PRODUCTS})(?![a-z])", re.IGNORECASE)
# Overwritten with each new frame, so a copy of one that has, or will have, a name of its own.
_NEWEST_COPY = re.compile(r"(?:latest|liveview)(?:[-_][a-z]+)*\.", re.IGNORECASE)


def find_frames(paths: Iterable[Path | str]) -> list[Path]:
    """The frames under these folders, each once and in order. A file that is named is kept."""
    found: dict[str, Path] = {}
    for path in (Path(path).expanduser().absolute() for path in paths):
        if not path.exists():
            raise FrameError(f"There is no file or folder {path}; check the path.")
        for real, file in _walk(path, set()) if path.is_dir() else [(str(path.resolve()), path)]:
            found.setdefault(real, file)
    return list(found.values())


def is_frame_file(path: Path, root: Path | None = None) -> bool:
    """Whether the name is that of a frame, and no folder below `root` rules it out."""
    folders = path.relative_to(root).parts[:-1] if root else ()
    return _is_frame_name(path.name) and all(map(_holds_frames, folders))


def _is_frame_name(name: str) -> bool:
    if name.startswith(".") or not _SUFFIX.search(name):
        return False
    return not (_PRODUCT_FILE.search(name) or _NEWEST_COPY.match(name))


def _holds_frames(folder_name: str) -> bool:
    return not (folder_name.startswith(".") or _PRODUCT_FOLDER.fullmatch(folder_name))


def _walk(folder: Path, seen: set[Path]) -> Iterator[tuple[str, Path]]:
    """Each frame's real path and its path here. Links are followed, but never in a circle."""
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    prefix = f"{real}{os.sep}"
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    except (PermissionError, FileNotFoundError):  # capture software deletes old nights
        return
    for entry in entries:
        if entry.is_dir() and _holds_frames(entry.name):
            yield from _walk(folder / entry.name, seen)
        elif entry.is_file() and _is_frame_name(entry.name):
            target = os.path.realpath(entry) if entry.is_symlink() else None
            yield target or f"{prefix}{entry.name}", folder / entry.name
