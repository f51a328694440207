"""Names with a value beside each, painted rather than built from widgets."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from skylabeler.gui import theme
from skylabeler.gui.sky.overlay import Mark, paint_badge
from skylabeler.labels.classes import BLOCKED, CLEAR, COVERED, UNKNOWN
from skylabeler.labels.merge import DISPUTED

Line = tuple[Mark | None, str, str]  # a badge, words on the left, words on the right


class Lines(QWidget):
    """Lines of a name, and on the right a word and its badge."""

    def __init__(self, lines: Sequence[Line] = ()) -> None:
        super().__init__()
        self.set_lines(lines)

    def set_lines(self, lines: Sequence[Line]) -> None:
        self.lines = lines
        self.setFixedHeight(len(lines) * (self.fontMetrics().height() + 6))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, metrics = theme.current(), self.fontMetrics()
        height, middle = metrics.height() + 6, Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            for index, (mark, name, value) in enumerate(self.lines):
                box = QRectF(0, index * height, self.width(), height)
                if mark:
                    paint_badge(
                        painter, mark, QRectF(box.right() - 19, box.center().y() - 9, 19, 19)
                    )
                    box.setRight(box.right() - 25)
                value = metrics.elidedText(value, Qt.TextElideMode.ElideRight, self.width() // 2)
                painter.setPen(QColor(look.text if mark else look.muted))
                painter.drawText(box, middle | Qt.AlignmentFlag.AlignRight, value)
                room = int(box.width()) - metrics.horizontalAdvance(value) - 8
                painter.setPen(QColor(look.text))
                painter.drawText(
                    box, middle, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, room)
                )


def legend() -> Lines:
    return Lines(
        [
            (Mark(CLEAR), "A vote", "solid"),
            (Mark(CLEAR, 1.0), "A confident suggestion", "full ring"),
            (Mark(COVERED, 0.6), "A doubtful one, in a dashed cell", "open ring"),
            (Mark(DISPUTED), "No majority", "disputed"),
            (Mark(UNKNOWN), "The model or I cannot tell", "unknown"),
            (Mark(BLOCKED), "Mostly behind an obstruction", "blocked"),
        ]
    )
