"""Using and touching up a project's camera. None of this needs the solver."""

from dataclasses import dataclass, replace

import numpy as np

from skylabeler.camera.grid import OUTSIDE, cell_of
from skylabeler.errors import SkyLabelerError
from skylabeler.project.core import Project
from skylabeler.store.cameras import Camera, pack_mask
from skylabeler.store.records import FrameRecord


@dataclass(frozen=True)
class Location:
    x: float
    y: float
    cell: int | None  # None below the grid


def locate(project: Project, alt_deg: float, az_deg: float) -> Location:
    """Where a direction falls in the newest frames."""
    if not (0 <= alt_deg <= 90 and np.isfinite(az_deg)):
        raise SkyLabelerError(
            "The altitude must be from 0 to 90 degrees, and the azimuth a number."
        )
    camera = current_camera(project)
    if not camera or not camera.calibration:
        raise SkyLabelerError(not_calibrated(camera))
    x, y = camera.calibration.to_pixel(alt_deg, az_deg)
    cell = int(cell_of(alt_deg, az_deg))
    return Location(float(x), float(y), None if cell == OUTSIDE else cell)


def current_camera(project: Project) -> Camera | None:
    """That of the newest dated frame, passing over sizes that have never been calibrated."""
    sizes = {(each.width, each.height) for each in project.cameras if each.calibration}
    newest_first = sorted(project.frames, key=lambda record: -(record.timestamp or 0))
    fitting = (r for r in newest_first if (r.width, r.height) in sizes or not sizes)
    return next(map(project.camera_for, fitting), None)


def not_calibrated(camera: Camera | None) -> str:
    reason = camera and camera.problem
    return f"The project has no calibration. {reason or 'Run `skylabeler calibrate`.'}"


def set_mask(project: Project, record: FrameRecord, mask: np.ndarray) -> None:
    """Replace the obstruction mask of the camera that took this frame."""
    project.refresh()
    old = project.camera_for(record)
    if not old or not old.calibration:
        raise SkyLabelerError(not_calibrated(old))

    def brushed(camera: Camera) -> Camera:
        if (camera.width, camera.height, camera.since) != (old.width, old.height, old.since):
            return camera
        return replace(camera, packed_mask=pack_mask(mask), mask_by_hand=True)

    project.ballot_box.change_cameras(lambda stored: list(map(brushed, stored)))
    project.refresh()
