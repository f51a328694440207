"""The three pages of Review, and the choice to see votes before casting one's own."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from skylabeler.gui.actions import Actions
from skylabeler.gui.review.agreement import AgreementPage
from skylabeler.gui.review.compare import Compare
from skylabeler.gui.review.gallery import Gallery
from skylabeler.gui.review.veil import Veil
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import column, panel, row, tip, tool


class ReviewWorkspace(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.lifted = QCheckBox("Show frames I have not voted on")
        self.lifted.setToolTip(tip("Seeing others' votes first may sway your own."))
        veil = Veil(session, self.lifted)
        self.compare = Compare(session, actions, veil)
        self.agreement = AgreementPage(session)
        self.gallery = Gallery(session, actions, veil)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.compare, "Side by side")
        self.tabs.addTab(self.agreement, "Agreement")
        self.tabs.addTab(self.gallery, "Second look")
        corner = row(self.lifted, tool(actions["reassign"], with_text=True), spacing=12)
        corner.setContentsMargins(0, 0, 8, 0)
        self.tabs.setCornerWidget(panel(corner), Qt.Corner.TopRightCorner)
        self.setLayout(column(self.tabs))
        self.tabs.currentChanged.connect(self._page_changed)
        self.gallery.opened.connect(self._open)

    def _page_changed(self) -> None:
        self._actions.refresh()

    def _open(self, frame_id: str, cell: int) -> None:
        self.compare.open(frame_id, cell)
        self.tabs.setCurrentWidget(self.compare)
