"""The rules of labelling: what a person is shown of a frame, and what each gesture casts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QObject, Signal

from skylabeler.camera.geometry import Geometry
from skylabeler.camera.grid import CELL_COUNT, CELL_RING, OUTSIDE
from skylabeler.gui.sky.overlay import Mark
from skylabeler.gui.state.session import Session
from skylabeler.labels.classes import BLOCKED, CELLS, COVERED, MOON, UNKNOWN
from skylabeler.labels.merge import DISPUTED
from skylabeler.labels.votes import ACCEPTED, BLIND, PAINTED, VOTE, WHOLE_FRAME, Draft, name_key
from skylabeler.project import voting
from skylabeler.project.core import Project
from skylabeler.store.predictions import Prediction
from skylabeler.store.records import FrameRecord

MINE, MERGE, MODEL = VIEWS = ("mine", "merge", "model")
UNSURE, ERASE = "unsure", "erase"

Votes = Mapping[int, str | None]


@dataclass(frozen=True)
class Sight:
    """One frame as this person may see it."""

    marks: dict[int, Mark] = field(default_factory=dict)  # by cell, or WHOLE_FRAME
    prediction: Prediction | None = None
    others: bool = False  # whether colleagues' votes may be shown
    note: str = ""

    @property
    def cell_marks(self) -> list[Mark | None]:
        return [self.marks.get(cell) for cell in range(CELL_COUNT)]


class Labelling(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.brush, self.view = COVERED, MINE
        self._stroke: set[int] = set()
        self._unsure: dict[tuple[str, str], set[int]] = defaultdict(set)
        session.frame_changed.connect(self._stroke.clear)

    # Seeing

    def set_view(self, view: str) -> None:
        self.view = view
        self.changed.emit()

    def sight(self, record: FrameRecord) -> Sight:
        """The frame in the current view."""
        session = self.session
        if self.view == MINE:
            return self.own_sight(record)
        if session.may_see_others(record.id):
            session.reveal(record.id)
            return self.merged_sight(record) if self.view == MERGE else self._model_sight(record)
        if self.view == MERGE:
            voted = session.project.tally(record.id).labels
            return Sight(
                note="Others' votes stay hidden until you vote here." if voted else "No votes yet."
            )
        if self.is_blind(record):
            return Sight(note="A blind frame: predictions stay hidden until you vote here.")
        if not session.project.ballots(record.id):
            return self._model_sight(record)
        suggestion = session.predictions.suggested(record.id)
        note = "Until you vote here, only a model that has not seen this frame's votes is shown."
        return Sight(_predicted(suggestion), suggestion, note=note)

    def own_sight(self, record: FrameRecord) -> Sight:
        """My votes, and suggestions for the rest."""
        session = self.session
        suggestion = session.predictions.suggested(record.id)
        marks = _predicted(suggestion) | dict.fromkeys(self._blocked(record), Mark(BLOCKED))
        if session.task == CELLS:
            marks |= dict.fromkeys(self._unsure.get(self._key(record), ()), Mark(UNKNOWN))
        votes: Votes = session.my_votes(record.id)
        if record == session.record:
            votes = {**votes, **self._brushed(self._stroke)}
        marks |= {cell: Mark(label) for cell, label in votes.items() if label}
        others = session.may_see_others(record.id) and not self.is_blind(record)
        return Sight(marks, suggestion, others, self._why_no_suggestions(record))

    def merged_sight(self, record: FrameRecord) -> Sight:
        labels = self.session.project.tally(record.id).labels
        marks = {cell: Mark(label.label or DISPUTED) for cell, label in labels.items()}
        return Sight(marks | dict.fromkeys(self._blocked(record), Mark(BLOCKED)), others=True)

    def glance(self, record: FrameRecord) -> Sight:
        """For overviews, which neither start a prediction nor give a blind frame away."""
        sight = self.own_sight(record)
        if self.view == MERGE:
            return self.merged_sight(record) if sight.others else Sight()
        return sight if self.view == MINE else Sight(_predicted(sight.prediction))

    def is_blind(self, record: FrameRecord) -> bool:
        return voting.is_blind(self.session.project, record.id)

    def open_cells(self, record: FrameRecord) -> list[int]:
        if self.session.task != CELLS:
            return [WHOLE_FRAME]
        geometry = self.session.project.geometry_for(record)
        return _cells_where(geometry, blocked=False) if geometry else []

    def progress(self, record: FrameRecord, annotator: str) -> float:
        """The share of the frame that a person has voted on."""
        votes = self.session.project.tally(record.id).standing(VOTE, annotator)
        cells = self.open_cells(record) if votes else []
        return len(votes.keys() & cells) / len(cells) if cells else 0.0

    def _model_sight(self, record: FrameRecord) -> Sight:
        answer = self.session.predictions.viewed(record)
        others = self.session.may_see_others(record.id)
        if isinstance(answer, Prediction):
            return Sight(_predicted(answer), answer, others)
        return Sight(others=others, note=answer or "Predicting…")

    def _why_no_suggestions(self, record: FrameRecord) -> str:
        if self.is_blind(record):
            return "A blind frame: it has no suggestions, which keeps the scores honest."
        suggestion = self.session.predictions.suggestions.get(record.id)
        return (
            f"No suggestions. {suggestion.why_none}" if suggestion and suggestion.why_none else ""
        )

    def _blocked(self, record: FrameRecord) -> list[int]:
        geometry = self.session.project.geometry_for(record)
        by_cell = self.session.task == CELLS
        return _cells_where(geometry, blocked=True) if geometry and by_cell else []

    def _key(self, record: FrameRecord) -> tuple[str, str]:
        return name_key(self.session.annotator), record.id

    # Gestures

    def extend_stroke(self, cells: Iterable[int]) -> None:
        """Shows at once, and is saved by `end_stroke`."""
        if new := set(cells) - self._stroke - {OUTSIDE}:
            self._stroke.update(new)
            self.set_view(MINE)

    def end_stroke(self) -> None:
        cells = sorted(self._stroke)
        self._stroke.clear()
        self.paint(cells)

    def paint(self, cells: Collection[int]) -> None:
        if cells and (record := self.session.record):
            unsure = self._unsure[self._key(record)]
            (unsure.update if self.brush == UNSURE else unsure.difference_update)(cells)
            self._cast(f"Paint {self.brush}", {record: self._brushed(cells)})

    def fill_ring(self, cell: int) -> None:
        if self.session.record:
            fillable = self._fillable(self.session.record, self.brush)
            self.paint([each for each in fillable if CELL_RING[each] == CELL_RING[cell]])

    def fill(self, label: str, records: Sequence[FrameRecord]) -> None:
        votes = {each: dict.fromkeys(self._fillable(each, label), label) for each in records}
        self._cast(f"Fill with {label}", votes)

    def erase(self, records: Sequence[FrameRecord]) -> None:
        for record in records:
            self._unsure.pop(self._key(record), None)
        self._cast("Erase", {r: dict.fromkeys(self.session.my_votes(r.id)) for r in records})

    def copy(self, source: FrameRecord, records: Sequence[FrameRecord]) -> bool:
        """False if I have no votes on the source. An accepted suggestion stays one when copied."""
        if votes := self.session.my_votes(source.id):
            standing = self.session.project.tally(source.id).standing(VOTE, self.session.annotator)
            accepted = {cell for cell, vote in standing.items() if vote.origin == ACCEPTED}
            self._cast("Copy votes", {r: votes for r in records if self.open_cells(r)}, accepted)
        return bool(votes)

    def vote_sky_type(self, label: str, records: Sequence[FrameRecord]) -> bool:
        return self._cast(f"Vote {label}", {each: {WHOLE_FRAME: label} for each in records})

    def accept(self, sights: Mapping[FrameRecord, Sight]) -> bool:
        """What a model says in these sights becomes my vote wherever I have none."""
        votes = {}
        for record, sight in sights.items():
            settled = {*self.session.my_votes(record.id), *self._unsure.get(self._key(record), ())}
            marks = {cell: mark for cell, mark in sight.marks.items() if cell not in settled}
            if not self.session.project.tally(record.id).flag:
                votes[record.id] = {
                    c: m.label for c, m in marks.items() if m.confidence is not None
                }
        return self.session.perform("Accept suggestions", voting.cast, votes, ACCEPTED)

    def flag(self, reason: str | None, records: Sequence[FrameRecord]) -> None:
        title = f"Flag as unusable ({reason})" if reason else "Mark as usable"
        self.session.perform(title, voting.flag, [each.id for each in records], reason)

    def _brushed(self, cells: Iterable[int]) -> Votes:
        return dict.fromkeys(cells, None if self.brush in (UNSURE, ERASE) else self.brush)

    def _fillable(self, record: FrameRecord, label: str) -> list[int]:
        marks = self.own_sight(record).marks
        spared = {cell for cell, mark in marks.items() if mark.label == MOON != label}
        return [cell for cell in self.open_cells(record) if cell not in spared]

    def _cast(
        self, title: str, votes: Mapping[FrameRecord, Votes], accepted: Collection[int] = ()
    ) -> bool:
        self.view = MINE
        by_origin: dict[tuple[str, str], dict[int, str | None]] = defaultdict(dict)
        for record, answers in votes.items():
            origin = self._origin(record)
            for cell, label in answers.items():
                by_origin[record.id, ACCEPTED if cell in accepted else origin][cell] = label
        title += f" on {len(votes):,} frames" if len(votes) > 1 else ""
        saved = self.session.perform(title, _cast_by_origin, by_origin)
        self.changed.emit()
        return saved

    def _origin(self, record: FrameRecord) -> str:
        unseen = self.is_blind(record) and not self.session.was_revealed(record.id)
        return BLIND if unseen else PAINTED


@lru_cache(maxsize=16)
def _cells_where(geometry: Geometry, blocked: bool) -> list[int]:
    return np.flatnonzero(geometry.blocked == blocked).tolist()


def _cast_by_origin(
    project: Project, annotator: str, votes: Mapping[tuple[str, str], Votes]
) -> voting.Gesture:
    drafts = [
        Draft(frame, annotator, VOTE, origin, each) for (frame, origin), each in votes.items()
    ]
    return voting.perform(project, drafts)


def _predicted(prediction: Prediction | None) -> dict[int, Mark]:
    if prediction is None:
        return {}
    answers = zip(prediction.labels, prediction.confidence.tolist(), strict=True)
    marks = [Mark(label, None if np.isnan(sure) else sure) for label, sure in answers]
    return dict(enumerate(marks, WHOLE_FRAME if len(marks) == 1 else 0))
