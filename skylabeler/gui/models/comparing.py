"""Choosing models, scoring them in the background, and showing the results as they come."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from skylabeler.analysis.evaluation import NIGHT, RANDOM, Evaluation
from skylabeler.gui.models.results import LANE, Results
from skylabeler.gui.state.background import Task, lane_for
from skylabeler.gui.state.session import Session
from skylabeler.gui.widgets.basics import (
    STRETCH,
    button,
    choice,
    column,
    panel,
    row,
    scrolling,
    text,
)
from skylabeler.gui.widgets.lazy import WhenShown
from skylabeler.gui.widgets.states import States
from skylabeler.models.registry import MODELS
from skylabeler.project.evaluating import evaluate, usual_models

_SPLITS = {NIGHT: "By night or group", RANDOM: "Random 8:2 (optimistic)"}


class ComparePage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tasks: list[Task] = []
        self._scored: dict[str, Evaluation] = {}
        self._problems: list[str] = []
        self._failed = False
        self._revision = 0
        self.models = {name: QCheckBox(name) for name in MODELS}
        for name, box in self.models.items():
            box.setToolTip(MODELS[name].title)
        self.split = choice(_SPLITS, "What is held out")
        self.search = QCheckBox("Tune in each fold")
        self.search.setToolTip("PSO for XGBoost, a grid search for the baselines. Slow.")
        self.start = button("Evaluate", self._start, primary=True)
        self.cancel = button("Cancel", self._cancel)
        self.notes = text(role="warning", wrap=True)
        self.notes.setContentsMargins(12, 6, 12, 6)
        self.results = Results(session)
        self.states = States(panel(column(self.results, self.notes, spacing=0)))
        self.setLayout(row(self._controls(), self.states, spacing=0))
        WhenShown(self, self._begin, session.task_changed)
        WhenShown(self, self._refresh, session.votes_changed)

    @property
    def chosen(self) -> list[str]:
        return [name for name, box in self.models.items() if box.isChecked()]

    def _controls(self) -> QWidget:
        models = scrolling(panel(column(*self.models.values(), STRETCH, spacing=4)))
        parts = models, text("Split", "heading"), self.split, self.search
        running = self.start, self.cancel
        controls = panel(column(text("Models", "heading"), *parts, *running, margin=12), "panel")
        controls.setFixedWidth(210)
        return controls

    def _begin(self) -> None:
        """The quick models are scored unasked; a CNN may first need a download."""
        project, task = self._session.project, self._session.task
        usual = usual_models(project, task)
        quick = [name for name in usual if not MODELS[name].backbones]
        for name, box in self.models.items():
            box.setVisible(task in MODELS[name].tasks)
            box.setChecked(name in (quick or usual))
        self._run(quick if project.tallies else [])

    def _start(self) -> None:
        if not self.chosen:
            self._session.say("Tick at least one model.")
            return
        self._run(self.chosen)

    def _run(self, names: list[str]) -> None:
        self._cancel()
        self._scored, self._problems, self._failed = {}, [], False
        self._revision = self._session.project.revision
        self._tasks = [self._submit(name) for name in names]
        self.results.show_evaluations([])
        self._refresh()

    def _submit(self, name: str) -> Task:
        session = self._session
        task = session.background.run(
            partial(evaluate, session.project, [name]),
            task=session.task,
            split=self.split.currentData(),
            tune=self.search.isChecked(),
            lane=lane_for(LANE, name),
            title="Evaluating",
            on_done=self._keep,
            on_failed=self._note_problem,
        )
        task.progressed.connect(self.states.show_progress)
        task.ended.connect(self._refresh)
        return task

    def _cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _keep(self, evaluations: list[Evaluation]) -> None:
        for each in evaluations:
            if each.accuracy:
                self._scored[each.model] = each
            else:
                self._problems += each.notes
        self.results.show_evaluations([self._scored[n] for n in MODELS if n in self._scored])

    def _note_problem(self, reason: str) -> None:
        self._problems.append(reason)
        self._failed = True

    def _refresh(self) -> None:
        running = any(task.running and not task.cancelled for task in self._tasks)
        self.start.setVisible(not running)
        self.cancel.setVisible(running)
        notes = [*self._problems, *(note for each in self._scored.values() for note in each.notes)]
        if self._scored:
            if self._revision != self._session.project.revision:
                notes.append("The votes have changed since; evaluate again to include them.")
            self.notes.setText(" ".join(dict.fromkeys(notes)))
            self.notes.setVisible(bool(notes))
            self.states.show_content()
        elif running:
            self.states.show_busy("Scoring on held-out nights")
        else:
            self._show_empty(" ".join(dict.fromkeys(notes)))

    def _show_empty(self, reason: str) -> None:
        if self._failed:
            self.states.show_failed(reason, ("Try again", self._start))
        elif reason or not self._session.project.tallies:
            reason = reason or "Label a few frames from each of three nights or more."
            label = partial(self._session.workspace_requested.emit, "Label")
            self.states.show_empty("No score yet", reason, ("Go to Label", label), "chart")
        else:
            how = "Each ticked model is fitted afresh and scored on nights that it never saw."
            self.states.show_empty("Compare models", how, ("Evaluate", self._start), "chart")
