"""The gallery's cards. Pictures are read only for the cards that are drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractListModel, QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListView

from skylabeler.camera.grid import CELL_COUNT
from skylabeler.gui.label.words import count, frame_title
from skylabeler.gui.sky.overlay import Mark
from skylabeler.gui.sky.thumbnail import thumbnail
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import tip
from skylabeler.labels.classes import CELLS

if TYPE_CHECKING:
    from skylabeler.analysis.suspects import Suspect

_SIDE = 230
_CARD = QSize(_SIDE + 16, _SIDE + 66)
_ROLE = Qt.ItemDataRole


class Cards(QAbstractListModel):
    def __init__(self, session: Session, view: QListView) -> None:
        super().__init__(view)
        self._session, self._view = session, view
        self.suspects: Sequence[Suspect] = ()
        view.setModel(self)
        view.setViewMode(QListView.ViewMode.IconMode)
        view.setMovement(QListView.Movement.Static)
        view.setResizeMode(QListView.ResizeMode.Adjust)
        view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        view.setUniformItemSizes(True)
        view.setIconSize(QSize(_SIDE, _SIDE))
        view.setSpacing(2)
        session.thumbnails.ready.connect(self._repaint)
        session.thumbnails.dropped.connect(self._repaint)

    def show(self, suspects: "Sequence[Suspect]") -> None:
        self.beginResetModel()
        self.suspects = suspects
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.suspects)

    def data(self, index: Any, role: int = _ROLE.DisplayRole) -> Any:
        suspect = self.suspects[index.row()]
        if role == _ROLE.DisplayRole:
            return self._caption(suspect)
        if role == _ROLE.DecorationRole:
            return self._picture(suspect)
        if role == _ROLE.ToolTipRole:
            return tip(self._session.project.frame(suspect.frame_id).name)
        return _CARD if role == _ROLE.SizeHintRole else None

    def _caption(self, suspect: "Suspect") -> str:
        cells = f"{count(len(suspect.cells), 'cell')} " if self._session.task == CELLS else ""
        return (
            f"{cells}labelled {suspect.label}\n"
            f"model: {suspect.answer}, {suspect.confidence:.0%}\n"
            f"{frame_title(self._session.project.frame(suspect.frame_id))}"
        )

    def _picture(self, suspect: "Suspect") -> QIcon:
        session = self._session
        record = session.project.frame(suspect.frame_id)
        calibration = session.calibration_for(record) if session.task == CELLS else None
        marks = [Mark(suspect.label) if c in suspect.cells else None for c in range(CELL_COUNT)]
        pixmap = thumbnail(session.thumbnails.get(record), _SIDE, calibration, marks)
        picture = QIcon(pixmap)
        picture.addPixmap(pixmap, QIcon.Mode.Selected)  # untinted: the cloud is being judged
        return picture

    def _repaint(self) -> None:
        self._view.viewport().update()
