"""The project's own link to, or copy of, each voted frame. Capture software deletes old frames."""

import shutil
from hashlib import sha256
from pathlib import Path

from skylabeler.store.files import is_litter, replacing

KEPT_FOLDER = "voted-frames"


def kept_file(project_folder: Path, frame_id: str) -> Path | None:
    files = _own_folder(project_folder, frame_id).glob("*")
    return next((file for file in files if not is_litter(file)), None)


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
