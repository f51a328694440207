"""Finding the file that holds a frame, though files are moved, overwritten and deleted."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from secrets import token_hex

import msgspec

from skylabeler.frames.frame import FrameError
from skylabeler.store.kept import keep, kept_file
from skylabeler.store.records import FileRecord, FrameRecord, Records
from skylabeler.store.settings import read_settings, write_settings


def file_stamp(path: str | Path) -> str | None:
    """Changes when the file does; None if there is no file."""
    try:
        status = os.stat(path)  # noqa: PTH116  (a Path per frame would triple the cost)
    except (OSError, UnicodeError):  # or a name that this system's locale cannot spell
        return None
    return f"{status.st_size}:{status.st_mtime_ns}"


def find_files(folder: Path, index: Records, records: list[FrameRecord]) -> dict[str, Path]:
    known = index.files([record.path for record in records])
    found = ((record.id, _find(folder, record, known.get(record.path))) for record in records)
    return {frame_id: path for frame_id, path in found if path}


def keep_frames(folder: Path, index: Records, records: list[FrameRecord]) -> None:
    missing = [record for record in records if not kept_file(folder, record.id)]
    for frame_id, path in find_files(folder, index, missing).items():
        keep(folder, frame_id, path)


def follow_move(folder: Path, index: Records) -> None:
    """If the project has been moved together with its frames, look for them in the new place."""
    former = index.fact("folder")
    if former == str(folder):
        return
    if former:
        _, records = index.frames_since(0)
        paths = {record.path: _moved(record.path, former, folder) for record in records}
        moved = [record for record in records if paths[record.path] != record.path]
        files = index.files([record.path for record in moved]).values()
        index.put_frames(
            [record._replace(path=paths[record.path]) for record in moved],
            [replace(file, path=paths[file.path]) for file in files],  # spares hashing them again
        )
        settings = read_settings(folder)
        sources = tuple(_moved(source, former, folder) for source in settings.sources)
        if sources != settings.sources:
            write_settings(folder, msgspec.structs.replace(settings, sources=sources))
    index.put_fact("identity", token_hex(8))
    index.put_fact("folder", str(folder))


def _moved(path: str, former: str, folder: Path) -> str:
    try:
        relative = os.path.relpath(path, former)
    except ValueError:  # on another drive
        return path
    candidate = os.path.normpath(folder / relative)
    inside = not relative.startswith(os.pardir)
    return candidate if file_stamp(candidate) and (inside or not file_stamp(path)) else path


def _find(folder: Path, record: FrameRecord, known: FileRecord | None) -> Path | None:
    if stamp := file_stamp(record.path):
        unchanged = known and known.stamp == stamp
        if (known.frame_id if known and unchanged else _id_of(record.path, stamp)) == record.id:
            return Path(record.path)
    kept = kept_file(folder, record.id)
    return kept if kept and _id_of(str(kept), file_stamp(kept)) == record.id else None


@lru_cache(maxsize=100_000)
def _id_of(path: str, stamp: str | None) -> str | None:
    from skylabeler.frames.reading import read_info

    try:
        return read_info(Path(path)).id
    except FrameError:
        return None
