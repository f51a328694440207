"""How good the models are, and where new ones come from."""

from PySide6.QtWidgets import QTabWidget, QWidget

from skylabeler.gui.actions import Actions
from skylabeler.gui.models.comparing import ComparePage
from skylabeler.gui.models.fine_tuning import FineTuningPage
from skylabeler.gui.models.versions import TrainPage
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import column


class ModelsWorkspace(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self.compare, self.train = ComparePage(session), TrainPage(session)
        self.fine_tuning = FineTuningPage(session)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.compare, "Compare")
        self.tabs.addTab(self.train, "Train and tune")
        self.tabs.addTab(self.fine_tuning, "Fine-tune a CNN")
        self.setLayout(column(self.tabs))
