"""The project's own link to, or copy of, each voted frame. Capture software deletes old frames."""

import re
import shutil
from hashlib import sha256
from pathlib import Path

from skylabeler.store.files import replacing

KEPT_FOLDER = "voted-frames"
# Unfinished copies, and what file managers leave in a folder that someone has looked at.
_NO_FRAME = re.compile(r"\.part$|^\._|^(?:\.DS_Store|\.directory|Thumbs\.db|desktop\.ini)$")


def kept_file(project_folder: Path, frame_id: str) -> Path | None:
    files = _own_folder(project_folder, frame_id).glob("*")
    return next((file for file in files if not _NO_FRAME.search(file.name)), None)


def keep(project_folder: Path, frame_id: str, source: Path) -> None:
    """The file keeps its name, which may hold its time."""
    target = _own_folder(project_folder, frame_id) / source.name
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source.resolve())
    except OSError:  # another disk, or one without links
        with replacing(target) as draft:
            shutil.copyfile(source, draft)


def _own_folder(project_folder: Path, frame_id: str) -> Path:
    # Hashed, so that an id from someone else's database cannot lead out of the project.
    return project_folder / KEPT_FOLDER / sha256(frame_id.encode()).hexdigest()[:16]
