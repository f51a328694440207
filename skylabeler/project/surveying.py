"""Working out, from their stars, which camera took the frames of one size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from skylabeler.camera.check import Fit, check_fit
from skylabeler.camera.lens import Calibration
from skylabeler.camera.obstructions import find_obstructions
from skylabeler.camera.overlap import carry_over
from skylabeler.camera.solve import CalibrationError
from skylabeler.camera.solve import calibrate as solve
from skylabeler.features.reference import Reference, learn_reference
from skylabeler.frames.frame import Frame
from skylabeler.jobs.threads import map_in_threads
from skylabeler.progress import Progress
from skylabeler.project.core import Project
from skylabeler.project.epochs import Epochs
from skylabeler.project.sampling import Reader, after_dusk, spread
from skylabeler.store.cameras import Camera, pack_mask
from skylabeler.store.records import FrameRecord

SAMPLED_FRAMES = 24
SAME_CLOUD_S = 120.0  # a sky without stars will show none for so long
SAME_VIEW_SHARE = 0.95  # of the sky that stays in its cell, where the camera has not moved
NO_SITE = "The files do not say where the camera stands; give --lat and --lon."

Size = tuple[int, int]


class Overtaken(Exception):
    """Another window or command has changed the calibrations that a survey began with."""


class Surveyor:
    """Works out the cameras of one frame size."""

    def __init__(self, project: Project, size: Size, progress: Progress) -> None:
        self.cameras = [each for each in project.cameras if (each.width, each.height) == size]
        self.solved = False
        self._project, self._size, self._progress = project, size, progress
        self._records = [each for each in project.frames if (each.width, each.height) == size]
        self._read = Reader(project)
        self._known: list[Camera] = []
        self._owners: dict[str, Camera] = {}
        self._doubted: list[str] = []
        self._starless_s: list[float] = []
        self._clearest: set[str] = set()
        self._remarks: list[str] = []

    def solve_afresh(self) -> list[str]:
        present = self._present()
        first = self._solve(present)
        if first.calibration:
            self.solved, self._known = True, [first]
            starts = [record.id for record in self._starts(present)]
            self.save(self._timeline(present, [*self._owners, *self._doubted, *starts]))
        elif not any(camera.calibration for camera in self.cameras):
            self.save([first])
        else:
            self._remarks.append(f"{first.problem} The earlier calibration stays.")
        return self._remarks

    def follow(self, new: list[FrameRecord], relearn: bool) -> list[str]:
        self._known = [camera for camera in reversed(self.cameras) if camera.calibration]
        if not self._known:
            return self.solve_afresh()
        dated = sorted((each for each in new if each.timestamp), key=lambda r: r.timestamp or 0)
        Epochs(len(dated), lambda frame: self._owner(dated[frame])).find()
        if any(self._contradicts(self._project.frame(each)) for each in list(self._owners)):
            present = self._present()
            self._uphold(present, {record.id for record in new})
            self.save(self._timeline(present, [*self._owners]))
        elif relearn and any(map(self._outgrown, self.cameras)):
            outgrown = [replace(c, learnt_from=0) if self._outgrown(c) else c for c in self.cameras]
            self.save(outgrown)
        return self._remarks

    def place(self, record: FrameRecord, calibration: Calibration) -> list[str]:
        old = self._project.camera_for(record) or Camera(*self._size)
        placed = replace(old, calibration=calibration, problem=None, by_hand=True, rms_deg=None)
        placed = replace(placed, matched=0, learnt_from=0)
        self.save([each for each in self.cameras if each.since != old.since] + [placed])
        return self._remarks

    def save(self, cameras: list[Camera]) -> None:
        cameras = sorted(cameras, key=lambda camera: camera.since or -np.inf)
        ends = [camera.since for camera in cameras[1:]] + [None]
        learnt = [self._learn(camera, end) for camera, end in zip(cameras, ends, strict=True)]
        try:
            self._project.ballot_box.change_cameras(partial(self._in_place_of, new=learnt))
        finally:
            self._project.refresh()
        self._remarks += [self._refusal(camera) for camera in learnt if camera.problem]

    def _in_place_of(self, stored: list[Camera], new: list[Camera]) -> list[Camera]:
        """A survey takes long, and the user may have placed or brushed something meanwhile."""
        old = [each for each in stored if (each.width, each.height) == self._size]
        if _lenses(old) != _lenses(self.cameras):
            raise Overtaken
        others = [each for each in stored if each not in old]
        return others + [_with_brushed_mask(camera, old) for camera in new]

    def _present(self) -> list[FrameRecord]:
        paths = self._project.paths_of(self._records)
        return [record for record in self._records if record.id in paths]

    def _starts(self, records: list[FrameRecord]) -> list[FrameRecord]:
        """For each stored calibration, the first of these frames that it holds for."""
        dated = (record for record in reversed(records) if record.timestamp is not None)
        firsts = {self._project.camera_for(record): record for record in dated}
        return [record for camera, record in firsts.items() if camera and camera.calibration]

    def _uphold(self, present: list[FrameRecord], new_ids: set[str]) -> None:
        """Where the older frames that are looked at show no stars, their calibration stands."""
        for record in self._starts([each for each in present if each.id not in new_ids]):
            if not self._owner(record) and (camera := self._project.camera_for(record)):
                self._owners[record.id] = camera

    def _solve(self, records: list[FrameRecord]) -> Camera:
        if self._project.site is None:
            return Camera(*self._size, problem=NO_SITE)
        infos = [record.info for record in records]
        try:
            solution = solve(infos, self._read, self._project.site, self._progress, map_in_threads)
        except CalibrationError as error:
            return Camera(*self._size, problem=str(error))
        camera = Camera(
            *self._size,
            calibration=solution.calibration,
            rms_deg=float(solution.rms_deg),
            matched=int(solution.matched),
            packed_mask=pack_mask(solution.mask),
        )
        self._owners |= dict.fromkeys(solution.frame_ids, camera)
        self._clearest.update(solution.frame_ids)
        self._doubted += solution.moved_ids
        self._remarks += [note for note in solution.notes if note not in self._remarks]
        return camera

    def _owner(self, record: FrameRecord) -> Camera | None:
        """The camera that this frame's stars fit, solving a new one if they fit none."""
        site = self._project.site
        if record.id in self._owners or not site or not after_dusk(record, site):
            return self._owners.get(record.id)
        if (current := self._project.camera_for(record)) in self._known and current.by_hand:
            return current  # too rough to be contradicted
        if any(abs((record.timestamp or 0) - each) < SAME_CLOUD_S for each in self._starless_s):
            return None
        self._progress("Checking the stars", 0, 0)
        fits = []
        for frame in self._read.each([record]):
            for camera in self._known:
                fits.append(camera.calibration and check_fit(frame, camera.calibration, site))
                if fits[-1] == Fit.FITS:
                    return self._owners.setdefault(record.id, camera)
        if Fit.MOVED not in fits:
            self._starless_s += [record.timestamp or 0] * bool(fits)
            return None
        camera = self._solve([record])
        refused = next((each for each in self._known if each.problem), None)
        if camera.calibration or not refused:
            self._known.append(camera)
        self._owners[record.id] = camera if camera.calibration else refused or camera
        return self._owners[record.id]

    def _contradicts(self, record: FrameRecord) -> bool:
        current = self._project.camera_for(record)
        return self._owners[record.id].calibration != (current and current.calibration)

    def _timeline(self, present: list[FrameRecord], hints: list[str]) -> list[Camera]:
        dated = [record for record in present if record.timestamp is not None]
        places = {record.id: place for place, record in enumerate(dated)}
        epochs = Epochs(len(dated), lambda frame: self._owner(dated[frame]))
        (_, first), *later = epochs.find(places[each] for each in hints if each in places)
        # Frames that are gone cannot speak, so what held for them goes on holding.
        start = dated[0].timestamp or 0.0
        past = [c for c in self.cameras if c.calibration and (c.since or -np.inf) < start]
        past = past if dated[0] is not self._records[0] else []
        timeline = [*past, replace(first, since=start if past else None)]
        timeline += [replace(camera, since=dated[frame].timestamp) for frame, camera in later]
        return [_with_brushed_mask(camera, self.cameras) for camera in _without_repeats(timeline)]

    def _outgrown(self, camera: Camera) -> bool:
        count = sum(self._project.camera_for(record) is camera for record in self._records)
        settled = camera.reference and not Reference.from_dict(camera.reference).provisional
        sparse = camera.learnt_from < SAMPLED_FRAMES or not settled
        return bool(camera.calibration) and sparse and count >= 2 * camera.learnt_from

    def _learn(self, camera: Camera, end: float | None) -> Camera:
        """The camera with its mask and its clear-sky reference."""
        if camera.learnt_from or not camera.calibration:
            return camera
        site = self._project.site
        records = [each for each in self._records if _within(each, camera.since, end)]
        sample = self._sample(records)
        solved_now = any(record.id in self._clearest for record in records)
        if not camera.mask_by_hand and not solved_now:
            mask = find_obstructions(self._reading(sample), camera.calibration, site)
            camera = replace(camera, packed_mask=pack_mask(mask))
        geometry = camera.geometry
        learnt = (
            site
            and geometry
            and learn_reference(self._reading(sample), geometry, site, map_in_threads)
        )
        reference = learnt.to_dict() if learnt else camera.reference
        return replace(camera, reference=reference, learnt_from=max(len(records), 1))

    def _sample(self, records: list[FrameRecord]) -> list[FrameRecord]:
        candidates = spread(records, 20 * SAMPLED_FRAMES)
        paths = self._project.paths_of(candidates)
        candidates = [record for record in candidates if record.id in paths]
        dark = [record for record in candidates if after_dusk(record, self._project.site)]
        clearest = [record for record in records if record.id in self._clearest][:SAMPLED_FRAMES]
        others = [record for record in dark or candidates if record.id not in self._clearest]
        return clearest + spread(others, SAMPLED_FRAMES - len(clearest))

    def _reading(self, sample: list[FrameRecord]) -> Iterator[Frame]:
        for done, frame in enumerate(self._read.each(sample)):
            self._progress("Learning the clear sky", done, len(sample))
            yield frame

    def _refusal(self, camera: Camera) -> str:
        several = len(self._records) < len(self._project.frames)
        size = " of {}×{} pixels".format(*self._size) if several else ""
        since = f" from {camera.since_utc:%Y-%m-%d %H:%M} UTC" if camera.since else ""
        frames = f" for the frames{size}{since}" if size or since else ""
        return f"No calibration{frames}: {camera.problem}"


def _within(record: FrameRecord, start: float | None, end: float | None) -> bool:
    if record.timestamp is None:
        return end is None
    return (start or -np.inf) <= record.timestamp < (end or np.inf)


def _lenses(cameras: list[Camera]) -> list[tuple[float | None, Calibration | None, bool]]:
    return [(camera.since, camera.calibration, camera.by_hand) for camera in cameras]


def _with_brushed_mask(camera: Camera, stored: list[Camera]) -> Camera:
    """A mask that the user has touched up outlives the calibration that it was drawn on."""
    old = next((c for c in reversed(stored) if (c.since or 0) <= (camera.since or 0)), None)
    if old and old.mask_by_hand and (old.since == camera.since or _same_view(old, camera)):
        return replace(camera, packed_mask=old.packed_mask, mask_by_hand=True)
    return camera


def _same_view(old: Camera, new: Camera) -> bool:
    if not old.calibration or not new.calibration:
        return False
    shares = carry_over(old.calibration, new.calibration)
    return bool(shares.trace() > SAME_VIEW_SHARE * shares.sum())


def _without_repeats(timeline: list[Camera]) -> list[Camera]:
    changes = (now for then, now in pairwise(timeline) if now.calibration != then.calibration)
    return [timeline[0], *changes]
