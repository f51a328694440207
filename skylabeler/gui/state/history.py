"""Undo and redo. Each person has their own, so that nobody takes back a colleague's votes."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from skylabeler.errors import SkyLabelerError
from skylabeler.labels.votes import name_key
from skylabeler.project import voting
from skylabeler.project.core import Project

if TYPE_CHECKING:
    from skylabeler.gui.state.session import Session

STEPS_KEPT = 1000


class Step(NamedTuple):
    title: str
    gesture: voting.Gesture


class History(QObject):
    """Not a QUndoStack: a step that could not be written must stay where it is."""

    changed = Signal()

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._session = session
        self._done: dict[str, deque[Step]] = defaultdict(lambda: deque(maxlen=STEPS_KEPT))
        self._undone: dict[str, deque[Step]] = defaultdict(deque)
        session.annotator_changed.connect(self.changed)

    @property
    def done(self) -> deque[Step]:
        return self._done[name_key(self._session.annotator)]

    @property
    def undone(self) -> deque[Step]:
        return self._undone[name_key(self._session.annotator)]

    def add(self, title: str, gesture: voting.Gesture) -> None:
        self.done.append(Step(title, gesture))
        self.undone.clear()
        self.changed.emit()

    def undo(self) -> None:
        self._move(self.done, self.undone, voting.undo, "Undone")

    def redo(self) -> None:
        self._move(self.undone, self.done, voting.redo, "Redone")

    def _move(
        self,
        source: deque[Step],
        target: deque[Step],
        write: Callable[[Project, voting.Gesture], None],
        verb: str,
    ) -> None:
        if not source:
            return
        session, (title, gesture) = self._session, source[-1]
        try:
            write(session.project, gesture)
        except (SkyLabelerError, OSError) as error:
            session.report_unsaved(error)
            return
        target.append(source.pop())
        if session.record and session.record.id not in gesture.frame_ids:
            session.open_frame(gesture.frame_ids[0], workspace=None)  # no change goes unseen
        session.announce_votes(gesture.frame_ids)
        session.say(f"{verb}: {title}")
        self.changed.emit()
