"""Named shares as thin bars: probabilities, mostly."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from skylabeler.gui import theme

Bar = tuple[str, float | None, str]  # the name, a share from 0 to 1 or None, the colour
_NUMBER_WIDTH = 44


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: Sequence[Bar] = ()

    def set_rows(self, rows: Sequence[Bar]) -> None:
        self.rows = rows
        self.setFixedHeight(len(rows) * self._row_height())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look, metrics, height = theme.current(), self.fontMetrics(), self._row_height()
        widest = max((metrics.horizontalAdvance(name) for name, *_ in self.rows), default=0)
        left = min(widest + 10, self.width() // 2)
        middle = Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (name, share, colour) in enumerate(self.rows):
                line = QRectF(0, index * height, self.width(), height)
                painter.setPen(QColor(look.muted if share is None else look.text))
                name = metrics.elidedText(name, Qt.TextElideMode.ElideRight, left - 6)
                painter.drawText(line, middle, name)
                number = "–" if share is None else f"{share:.0%}"
                painter.drawText(line, middle | Qt.AlignmentFlag.AlignRight, number)
                track = QRectF(left, line.center().y() - 3, line.width() - left - _NUMBER_WIDTH, 6)
                paint_bar(painter, track, share or 0, colour)

    def _row_height(self) -> int:
        return self.fontMetrics().height() + 6


def paint_bar(painter: QPainter, track: QRectF, share: float, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    for length, fill in ((1, theme.current().line), (share, colour)):
        painter.setBrush(QColor(fill))
        bar = QRectF(track.x(), track.y(), length * track.width(), track.height())
        painter.drawRoundedRect(bar, track.height() / 2, track.height() / 2)
