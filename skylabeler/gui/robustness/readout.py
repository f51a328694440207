"""A model's answers without an occluder and behind it, side by side."""

import numpy as np
from PySide6.QtWidgets import QWidget

from skylabeler.camera.grid import OUTSIDE
from skylabeler.gui import theme
from skylabeler.gui.widgets.bars import Bars
from skylabeler.gui.widgets.basics import column, set_role, text
from skylabeler.gui.widgets.lines import Line, Lines
from skylabeler.gui.words import count
from skylabeler.labels.classes import CLEAR, COVERED
from skylabeler.store.predictions import Prediction

_CLASSES_SHOWN = 4


class Readout(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.answers: tuple[Prediction, Prediction] | None = None
        self.cell = OUTSIDE
        self.summary = text(role="strong", wrap=True)
        self.counts = Lines()
        self._headings, self._bars = [text(role="heading") for _ in "ab"], [Bars(), Bars()]
        blocks = [(self.summary, self.counts), *zip(self._headings, self._bars, strict=True)]
        self.setLayout(column(*(column(*block, spacing=4) for block in blocks), spacing=16))
        self.setContentsMargins(0, 10, 0, 0)

    @property
    def flipped(self) -> list[int]:
        """The rows whose answer has become another class."""
        if not self.answers:
            return []
        before, after = (each.best for each in self.answers)
        return np.flatnonzero((before != after) & (after >= 0)).tolist()

    def show_answers(self, answers: tuple[Prediction, Prediction] | None) -> None:
        self.answers = answers
        self.summary.setText(self._words(*answers) if answers else "Asking the model…")
        self.counts.set_lines(_counts(*answers) if answers else [])
        set_role(self.summary, "warning" if self.flipped else "strong")
        self.show_cell(self.cell)

    def show_cell(self, cell: int) -> None:
        """The probabilities of this cell; with none, their mean over the frame."""
        self.cell = cell
        for index, title in enumerate(("unhidden", "occluded")):
            self._headings[index].setVisible(bool(self.answers))
            self._bars[index].set_rows(self._rows(self.answers[index]) if self.answers else [])
            whole = self.answers and len(self.answers[0].blocked) == 1
            where = "" if whole else f"Cell {cell}, " if cell >= 0 else "All cells, "
            self._headings[index].setText(f"{where}{title}".upper())

    def _rows(self, prediction: Prediction) -> list[tuple[str, float | None, str]]:
        shares, look = self._shares(prediction), theme.current()
        assert self.answers
        rank = np.fmax(*map(self._shares, self.answers))
        shown = np.sort(np.argsort(-rank)[:_CLASSES_SHOWN])
        named = ((prediction.classes[index], shares[index]) for index in shown)
        return [(name, None if np.isnan(p) else float(p), look.of(name)) for name, p in named]

    def _shares(self, prediction: Prediction) -> np.ndarray:
        known = prediction.probabilities[prediction.best >= 0]
        if self.cell >= 0 or not len(known):
            return prediction.probabilities[max(self.cell, 0)]
        return known.mean(axis=0)

    def _words(self, clean: Prediction, occluded: Prediction) -> str:
        if len(clean.labels) > 1:
            return f"{count(len(self.flipped), 'cell')} flipped"
        (before,), (after,) = clean.labels, occluded.labels
        return f"Still {before}." if before == after else f"{before} has become {after}."


def _counts(clean: Prediction, occluded: Prediction) -> list[Line]:
    changes = list(zip(clean.labels, occluded.labels, strict=True))
    counts = {
        "covered to clear": changes.count((COVERED, CLEAR)),
        "now unknown": ((clean.best >= 0) & (occluded.best < 0)).sum(),
    }
    return [(None, name, str(n)) for name, n in counts.items()] if len(changes) > 1 else []
