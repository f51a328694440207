"""The files that a camera writes, each handed over once it has come to rest."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

from skylabeler.errors import SkyLabelerError
from skylabeler.frames.discovery import find_frames, is_frame_file
from skylabeler.frames.frame import FrameError
from skylabeler.project.core import Project
from skylabeler.project.folder import OWN_FOLDERS
from skylabeler.project.sources import file_stamp

TICK_MS = 50
REST_S = 0.1
REST_IF_HOLLOW_S = 5.0


class Arrivals:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._own = [project.folder / name for name in OWN_FOLDERS]
        self.folders = [path for path in map(Path, project.settings.sources) if path.is_dir()]
        self._moving: dict[Path, tuple[str | None, float]] = {}  # the last stamp, and since when
        if not self.folders:
            raise SkyLabelerError(
                "The project has no folder to watch; name the camera's with `skylabeler add`."
            )

    def ticks(self) -> Generator[list[Path], None, None]:
        """Many times a second, for ever: the files that have just come to rest, often none."""
        from watchfiles import watch

        new_folders: list[Path] = []
        for changes in watch(
            *self.folders,
            watch_filter=None,
            debounce=2 * TICK_MS,
            step=TICK_MS // 2,
            rust_timeout=TICK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            paths = {Path(path) for _, path in changes}
            # A new folder can fill up before it is itself watched, so it is listed a tick later.
            self.expect([*paths, *_frames_in(new_folders)])
            new_folders = [Path(p) for change, p in changes if change == change.added]
            new_folders = [path for path in new_folders if path.is_dir()]
            yield self._at_rest()

    @property
    def expecting(self) -> bool:
        return bool(self._moving)

    def expect(self, paths: list[Path]) -> None:
        for path in filter(self._is_frame, paths):
            self._moving.setdefault(path, (None, 0.0))

    def overlooked(self) -> list[Path]:
        """Files that the index lacks: written before the start, or on a disk that sends no news."""
        paths = [str(path) for path in _frames_in(self.folders)]
        known = self._project.records.files(paths)
        return [Path(p) for p in paths if p not in known or known[p].stamp != file_stamp(p)]

    def _is_frame(self, path: Path) -> bool:
        root = next(filter(path.is_relative_to, self.folders), None)
        is_own = any(map(path.is_relative_to, self._own))
        return bool(root) and not is_own and is_frame_file(path, root)

    def _at_rest(self) -> list[Path]:
        now, resting = time.monotonic(), []
        for path, (before, since) in list(self._moving.items()):
            stamp = file_stamp(path)
            if stamp is None or path.is_dir():
                del self._moving[path]
            elif stamp != before:
                self._moving[path] = stamp, now
            elif now - since > REST_S and (now - since > REST_IF_HOLLOW_S or not _is_hollow(path)):
                resting.append((int(stamp.partition(":")[2]), path))
                del self._moving[path]
        return [path for _, path in sorted(resting)]


def _frames_in(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        with suppress(FrameError, OSError):  # capture software deletes old nights
            yield from find_frames([folder])


def _is_hollow(path: Path) -> bool:
    """Some programs give a file its full size first, and the zeros then pass for pixels."""
    with suppress(OSError), path.open("rb") as file:
        size = file.seek(0, 2)
        file.seek(size - size // 10)
        return size >= 10 and not file.read(1 << 16).strip(b"\0") and not file.read().strip(b"\0")
    return False
