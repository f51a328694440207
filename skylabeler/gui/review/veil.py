"""Others' votes on a frame stay hidden until I have voted on it, unless I ask to see them."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QCheckBox

from skylabeler.gui.state.session import Session


class Veil(QObject):
    changed = Signal()

    def __init__(self, session: Session, switch: QCheckBox) -> None:
        super().__init__(switch)
        self._session, self._switch = session, switch
        switch.toggled.connect(self.changed)
        session.annotator_changed.connect(self._lower)

    def hides(self, frame_id: str) -> bool:
        return not (self._switch.isChecked() or self._session.may_see_others(frame_id))

    def lift(self) -> None:
        self._switch.setChecked(True)

    def _lower(self) -> None:
        self._switch.setChecked(False)
        self.changed.emit()
