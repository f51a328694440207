"""The seeded occlusion test: what to run, and its progress."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QListWidget, QListWidgetItem, QSpinBox, QWidget

from skylabeler.analysis.occluders import KINDS
from skylabeler.analysis.occlusion import Outcome
from skylabeler.gui.robustness.results import Results
from skylabeler.gui.state.background import Task
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import button, column, panel, row, text
from skylabeler.gui.widgets.states import States
from skylabeler.models.registry import MODELS
from skylabeler.project.fitted import models_in_use
from skylabeler.project.occlusion import USUAL_FRAMES, occlusion

LANE = "occlusion"

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_VALUE = Qt.ItemDataRole.UserRole


class Checklist(QListWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSpacing(2)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def fill(self, titles: Mapping[str, str], checked: Collection[str]) -> None:
        self.clear()
        for value, title in titles.items():
            item = QListWidgetItem(title, self)
            item.setData(_VALUE, value)
            item.setToolTip(title)
            item.setCheckState(_CHECKED if value in checked else _UNCHECKED)

    def checked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.data(_VALUE) for item in items if item.checkState() == _CHECKED]


class SeededTest(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._task: Task | None = None
        self.models, self.kinds = Checklist("Models"), Checklist("Occluders")
        self.kinds.fill({name: kind.title for name, kind in KINDS.items()}, KINDS)
        self.kinds.setMaximumHeight(len(KINDS) * (self.kinds.sizeHintForRow(0) + 4) + 4)
        self.frames = QSpinBox(minimum=1, maximum=100_000)
        self.seed = QSpinBox(maximum=9999)
        self.run = button("Run the test", self._start, "shield", primary=True)
        self.results = Results(session)
        self.states = States(self.results)
        self.setLayout(row(self._controls(), self.states, spacing=0))
        self._reset()
        session.task_changed.connect(self._reset)
        for choices in (self.models, self.kinds):
            choices.itemChanged.connect(self._enable)

    def _controls(self) -> QWidget:
        numbers = QFormLayout()
        numbers.addRow("Frames", self.frames)
        numbers.addRow("Seed", self.seed)
        lists = text("Models", "heading"), self.models, text("Occluders", "heading"), self.kinds
        controls = panel(column(*lists, numbers, self.run, margin=12), "panel")
        controls.setFixedWidth(250)
        return controls

    def _reset(self) -> None:
        project, task = self._session.project, self._session.task
        if self._task:
            self._task.cancel()
        usual = models_in_use(project, task)
        able = dict.fromkeys([*usual, *(name for name in MODELS if task in MODELS[name].tasks)])
        self.models.fill({name: f"{name} · {MODELS[name].title}" for name in able}, usual)
        self.frames.setValue(USUAL_FRAMES[task])
        self._invite()

    def _invite(self) -> None:
        self.states.show_empty(
            "How do the models cope when the sky is partly hidden?",
            "The test hides 5 to 25% of the sky in frames that a model has not learnt from, and "
            "does not tell it where. Choose models and occluders, then run it.",
            icon_name="shield",
        )

    def _enable(self) -> None:
        self.run.setEnabled(bool(not self._task and self.models.checked() and self.kinds.checked()))

    def _start(self) -> None:
        session = self._session
        self._task = session.background.run(
            occlusion,
            session.project,
            self.models.checked(),
            task=session.task,
            kinds=self.kinds.checked(),
            frames=self.frames.value(),
            seed=self.seed.value(),
            lane=LANE,
            title="Occlusion test",
            on_done=self._show,
            on_failed=self.states.show_failed,
        )
        self.states.show_busy("Testing the models", self._task.cancel)
        self._task.progressed.connect(self.states.show_progress)
        self._task.ended.connect(self._ended)
        self._enable()

    def _show(self, outcomes: list[Outcome]) -> None:
        self.results.show_outcomes(outcomes)
        self.states.show_content()

    def _ended(self) -> None:
        if self._task and self._task.cancelled:
            self._invite()
        self._task = None
        self._enable()
