"""Giving every frame the calibration that its stars bear out, or none."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from skylabeler.camera.lens import Calibration
from skylabeler.errors import SkyLabelerError
from skylabeler.labels.classes import SKY_TYPE
from skylabeler.progress import Progress, quiet
from skylabeler.project.core import Project
from skylabeler.project.indexing import set_reading
from skylabeler.project.surveying import Overtaken, Size, Surveyor
from skylabeler.store.records import FrameRecord

OVERTAKEN = "The calibration was changed meanwhile, and stays; calibrate again to replace it."


def calibrate(project: Project, *, progress: Progress = quiet, **settings: Any) -> list[str]:
    """Solve the camera afresh. Where the stars refuse, an earlier calibration stays.

    `settings` correct the site or the clock, unless the stars bear out only the old ones.
    Returns what the user should know, the reasons for refusals above all.
    """
    project.refresh()
    before, sky = project.settings, (project.site, project.read_options)
    proven = any(camera.calibration and not camera.by_hand for camera in project.cameras)
    set_reading(project, progress=progress, **settings)
    surveyors = [Surveyor(project, size, progress) for size in _by_size(project.frames)]
    remarks = []
    for surveyor in surveyors:
        try:
            remarks += surveyor.solve_afresh()
        except Overtaken:
            remarks.append(OVERTAKEN)
    changed = sky != (project.site, project.read_options)
    if proven and changed and not any(surveyor.solved for surveyor in surveyors):
        set_reading(project, **{name: getattr(before, name) for name in settings})
        raise SkyLabelerError(f"The settings stay as they were. With the new ones: {remarks[0]}")
    return remarks


def follow_camera(
    project: Project,
    records: Sequence[FrameRecord],
    progress: Progress = quiet,
    *,
    relearn: bool = False,
) -> list[str]:
    """Check new frames against the calibration, and start a new one where the camera has moved.

    With `relearn`, a mask and reference that were learnt from few frames are learnt from more.
    """
    if project.settings.task == SKY_TYPE and not project.cameras:
        return []
    remarks = []
    for size, new in _by_size(records).items():
        follow = partial(Surveyor.follow, new=new, relearn=relearn)
        remarks += _until_saved(project, size, progress, follow)
    return remarks


def place_by_hand(
    project: Project, record: FrameRecord, calibration: Calibration, progress: Progress = quiet
) -> None:
    """Give the camera that took this frame a calibration that the user has drawn."""
    size = record.width, record.height
    _until_saved(project, size, progress, lambda surveyor: surveyor.place(record, calibration))


def _until_saved(
    project: Project, size: Size, progress: Progress, survey: Callable[[Surveyor], list[str]]
) -> list[str]:
    """A survey that was overtaken begins again, from the calibrations as they are now."""
    while True:
        with suppress(Overtaken):
            return survey(Surveyor(project, size, progress))


def _by_size(records: Iterable[FrameRecord]) -> dict[Size, list[FrameRecord]]:
    sizes = defaultdict(list)
    for record in records:
        sizes[record.width, record.height].append(record)
    return sizes
