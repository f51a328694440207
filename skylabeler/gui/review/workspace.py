"""The three pages of Review, and the choice to see votes before casting one's own."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox

from skylabeler.gui.actions import Actions
from skylabeler.gui.review.agreement import AgreementPage
from skylabeler.gui.review.compare import Compare
from skylabeler.gui.review.gallery import Gallery
from skylabeler.gui.review.veil import Veil
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import panel, row, tip, tool
from skylabeler.gui.widgets.pages import TabbedWorkspace


class ReviewWorkspace(TabbedWorkspace):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(actions)
        self.lifted = QCheckBox("Show frames I have not voted on")
        self.lifted.setToolTip(tip("Seeing others' votes first may sway your own."))
        veil = Veil(session, self.lifted)
        self.compare = Compare(session, actions, veil)
        self.agreement = AgreementPage(session)
        self.gallery = Gallery(session, actions, veil)
        self.add_pages(
            {"Side by side": self.compare, "Agreement": self.agreement, "Second look": self.gallery}
        )
        corner = row(self.lifted, tool(actions["reassign"], with_text=True), spacing=12)
        corner.setContentsMargins(0, 0, 8, 0)
        self.tabs.setCornerWidget(panel(corner), Qt.Corner.TopRightCorner)
        self.gallery.opened.connect(self._open)

    def _open(self, frame_id: str, cell: int) -> None:
        self.compare.open(frame_id, cell)
        self.tabs.setCurrentWidget(self.compare)
