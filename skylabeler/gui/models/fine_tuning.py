"""The paper's fine-tuning as a background job, with its curves."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QSpinBox, QWidget

from skylabeler.gui import theme
from skylabeler.gui.state.background import Task, lane_for
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import (
    STRETCH,
    button,
    card,
    choice,
    column,
    panel,
    row,
    take_spare_room,
    text,
)
from skylabeler.gui.widgets.lazy import WhenShown
from skylabeler.gui.widgets.plot import Plot
from skylabeler.gui.widgets.states import States
from skylabeler.models.registry import MODELS
from skylabeler.project import finetuning
from skylabeler.project.embeddings import tuned_backbones

LANE = "fine-tuning"

_RATES = {finetuning.PAPER_RATE: "0.00001, the paper's", 1e-4: "0.0001", 1e-3: "0.001"}


class FineTuningPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._task: Task | None = None
        self._curves: dict[str, list[float]] = {}
        cnns = {name: name for name, spec in MODELS.items() if spec.backbones and spec.robust}
        self.model, self.rate = choice(cnns, "Model"), choice(_RATES, "Learning rate")
        self.model.setCurrentText(finetuning.PAPER_MODEL)
        self.epochs = QSpinBox(minimum=1, maximum=100, value=finetuning.PAPER_EPOCHS)
        self.start = button("Fine-tune", self._start, primary=True)
        self.cancel = button("Cancel", self._cancel)
        self.forget = button("Use pretrained weights", self._forget)
        self._in_use, self.status = text(role="muted", wrap=True), text(role="strong", wrap=True)
        self.plots = {
            "loss": Plot("batch", "cross-entropy"),
            "accuracy": Plot("batch", "share right"),
        }
        for plot in self.plots.values():
            take_spare_room(plot)
        charts = row(
            *(card(f"Training {name}", plot) for name, plot in self.plots.items()), spacing=12
        )
        self.states = States(panel(column(self.status, charts, spacing=12, margin=12)))
        self.states.show_empty(
            "Adapt a CNN to this camera",
            "The whole network learns from two thirds of the labelled nights or groups, and is "
            "kept only if it gains on the others. Without a GPU this takes minutes to hours.",
            icon_name="chart",
        )
        self.setLayout(row(self._controls(), self.states, spacing=0))
        self._redraw = WhenShown(self, self._refresh, session.task_changed, delay_ms=150)

    def _controls(self) -> QWidget:
        form = QFormLayout()
        for name, field in (("Model", self.model), ("Epochs", self.epochs), ("Rate", self.rate)):
            form.addRow(name, field)
        parts = form, self.start, self.cancel, STRETCH, self._in_use, self.forget
        controls = panel(column(text("Fine-tuning", "heading"), *parts, margin=12), "panel")
        controls.setFixedWidth(250)
        return controls

    def _start(self) -> None:
        session, model = self._session, self.model.currentData()
        self._task = session.background.run(
            finetuning.fine_tune,
            session.project,
            model,
            task=session.task,
            epochs=self.epochs.value(),
            rate=self.rate.currentData(),
            lane=lane_for(LANE, model),
            title=f"Fine-tuning {model}",
            on_done=self._report,
            on_failed=self.states.show_failed,
        )
        self._curves = self._task.curves
        self._task.progressed.connect(self._advance)
        self._task.ended.connect(self._ended)
        self.status.setText("Starting")
        self.states.show_content()
        self._refresh()

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def _forget(self) -> None:
        finetuning.forget_fine_tuning(self._session.project, self._session.task)
        self._refresh()

    def _advance(self, stage: str, done: int, total: int) -> None:
        self.status.setText(f"{stage}: {done:,} of {total:,}")
        self._redraw.request()

    def _report(self, result: finetuning.FineTuning) -> None:
        self.status.setText(str(result))

    def _ended(self) -> None:
        if self._task and self._task.cancelled:
            self.status.setText("Cancelled. The models in use have not changed.")
        self._task = None
        self._refresh()

    def _refresh(self) -> None:
        tuned = tuned_backbones(self._session.project, self._session.task)
        which = f"fine-tuned {' and '.join(tuned)}" if tuned else "the pretrained"
        self._in_use.setText(f"New fits use {which} weights.")
        self.forget.setVisible(bool(tuned))
        self.start.setEnabled(not self._task)
        self.cancel.setVisible(bool(self._task))
        for name, plot in self.plots.items():
            plot.draw(partial(self._draw, name))

    def _draw(self, name: str) -> None:
        values = self._curves.get(name, [])
        self.plots[name].line(list(range(1, len(values) + 1)), values, theme.current().accent)
