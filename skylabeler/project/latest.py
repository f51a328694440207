"""What the newest frame shows, and latest.json, which tells other programs."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np

from skylabeler.analysis.sky_state import SkyState, sky_states
from skylabeler.labels.classes import BLOCKED, CELLS, UNKNOWN
from skylabeler.project.core import Project
from skylabeler.project.fitted import resolve_model
from skylabeler.project.observing import cell_codes
from skylabeler.project.predicting import predict
from skylabeler.project.sources import file_stamp
from skylabeler.sky.ephemeris import STARLIT_SUN_DEG, sun
from skylabeler.store.files import write_atomically
from skylabeler.store.predictions import Prediction
from skylabeler.store.records import FrameRecord

LATEST_FILE = "latest.json"
CLOCK_SLACK = timedelta(minutes=2)  # how far the camera's clock may run ahead of ours

# Besides `unknown`, what a frame can be in place of a view of the night sky.
OK, DAYLIGHT, NOT_SKY, UNCALIBRATED = "ok", "daylight", "not sky", "uncalibrated"


class CellResult(msgspec.Struct, frozen=True):
    cell: int
    label: str
    confidence: float | None


class Snapshot(msgspec.Struct, frozen=True):
    """One frame's result. Unless the status is `ok`, no cell has a class."""

    file: str
    frame_id: str
    time_utc: datetime | None
    stale_after_utc: datetime | None
    status: str
    reason: str | None
    sky: str  # clear, outer, cloudy or no data
    model: str
    calibrated_since_utc: datetime | None  # set once the camera has been seen to move
    basis: str  # changes whenever the result might
    cells: list[CellResult]

    def is_fresh(self, now: datetime) -> bool:
        time, until = self.time_utc, self.stale_after_utc
        return bool(time and until and time - CLOCK_SLACK <= now <= until)

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def snapshots(
    project: Project, records: Sequence[FrameRecord], model: str | None = None
) -> list[Snapshot]:
    """Classify the frames, unless that has been done."""
    from skylabeler.project.measuring import cell_inputs

    predictions = list(predict(project, model, task=CELLS, records=records))
    conditions = cell_inputs(project, records).select(("condition",)).reshape(len(records), -1)
    return [
        _snapshot(project, record, prediction, model, *_status(project, record, condition[0]))
        for record, prediction, condition in zip(records, predictions, conditions, strict=True)
    ]


def latest(
    project: Project, model: str | None = None, at: datetime | None = None
) -> Snapshot | None:
    """The result for the newest frame, now or as of `at`, which is UTC unless it names a zone."""
    at = at and at.replace(tzinfo=at.tzinfo or UTC)
    if not (record := newest_frame(project, at)):
        return None
    known = published(project)  # saves loading the models
    if known and known.basis == basis_of(project, record, model):
        return known
    return snapshots(project, [record], model)[0]


def published(project: Project) -> Snapshot | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((project.folder / LATEST_FILE).read_bytes(), type=Snapshot)
    return None


def publish(project: Project, snapshot: Snapshot) -> None:
    write_atomically(project.folder / LATEST_FILE, f"{snapshot.to_json()}\n".encode())


def newest_frame(project: Project, at: datetime | None = None) -> FrameRecord | None:
    """The latest by its time, unless the camera has since written something without one."""
    limit_s = (at or datetime.now(UTC) + CLOCK_SLACK).timestamp()
    dated = (record for record in reversed(project.frames) if record.timestamp is not None)
    newest = next((record for record in dated if (record.timestamp or 0) <= limit_s), None)
    if newest is None:
        return None if at else next(reversed(project.frames), None)
    return _interruption(project, newest, limit_s) or newest


def _interruption(project: Project, newest: FrameRecord, limit_s: float) -> FrameRecord | None:
    """A "camera offline" notice has no time, or is known already with its first showing's."""
    last = project.records.last_file()
    if not last or last.frame_id in (None, newest.id) or last.frame_id not in project:
        return None
    record, written_s = project.frame(last.frame_id), _written_s(last.stamp)
    is_later = _written_s(file_stamp(newest.path)) <= written_s <= limit_s
    is_recent = written_s > limit_s - 60 * project.settings.stale_after_min
    is_untimely = record.timestamp is None or last.path != record.path
    return record if is_later and is_recent and is_untimely else None


def _written_s(stamp: str | None) -> float:
    return int(stamp.partition(":")[2]) / 1e9 if stamp else 0.0


def basis_of(project: Project, record: FrameRecord, model: str | None) -> str:
    card, camera = resolve_model(project, model, CELLS).card, project.camera_for(record)
    settings = project.settings
    parts = (
        *(record.id, record.timestamp, camera and camera.key, project.tally(record.id).flag),
        *(card.name, card.version, settings.inner_circle_deg, settings.stale_after_min),
    )
    return " ".join(map(str, parts))


def _status(project: Project, record: FrameRecord, code: float) -> tuple[str, str | None]:
    from skylabeler.features.columns import Condition

    if flag := project.tally(record.id).flag:
        return UNKNOWN, f"The frame is flagged as unusable: {flag}."
    camera = project.camera_for(record)
    if not camera or not camera.calibration:
        sizes = {(each.width, each.height) for each in project.cameras if each.calibration}
        if sizes and (record.width, record.height) not in sizes:
            size = f"{record.width}×{record.height}"
            return NOT_SKY, f"The picture has {size} pixels, unlike this camera's frames."
        return UNCALIBRATED, (camera and camera.problem) or "The camera is not calibrated."
    if np.isnan(code):
        return UNKNOWN, "The frame's file could not be read."
    condition = Condition(int(code))
    if condition in (Condition.STARS, Condition.NO_REFERENCE):  # a trained model may need no stars
        return OK, None
    if condition != Condition.NOT_SKY and _by_day(project, record):
        return DAYLIGHT, Condition.DAYLIGHT.reason
    shows_no_sky = condition in (Condition.NOT_SKY, Condition.SATURATED)
    return NOT_SKY if shows_no_sky else UNKNOWN, condition.reason


def _by_day(project: Project, record: FrameRecord) -> bool:
    site, time = project.site, record.info.mid_time
    return bool(site and time and sun(site, time).alt_deg > STARLIT_SUN_DEG)


def _snapshot(
    project: Project,
    record: FrameRecord,
    prediction: Prediction,
    model: str | None,
    status: str,
    reason: str | None,
) -> Snapshot:
    settings, camera, time = project.settings, project.camera_for(record), record.time_utc
    state = SkyState(sky_states(cell_codes([prediction]), settings.inner_circle_deg)[0])
    answers = zip(prediction.labels, prediction.confidence.tolist(), strict=True)
    return Snapshot(
        file=record.name,
        frame_id=record.id,
        time_utc=time,
        stale_after_utc=time and time + timedelta(minutes=settings.stale_after_min),
        status=status,
        reason=reason,
        sky=(state if status == OK else SkyState.NO_DATA).word,
        model=prediction.model,
        calibrated_since_utc=camera.since_utc if camera else None,
        basis=basis_of(project, record, model),
        cells=[_cell(cell, *answer, status) for cell, answer in enumerate(answers)],
    )


def _cell(cell: int, label: str, confidence: float, status: str) -> CellResult:
    if status == OK and not np.isnan(confidence):
        return CellResult(cell, label, round(confidence, 4))
    return CellResult(cell, BLOCKED if label == BLOCKED else UNKNOWN, None)
