"""Draws the report's charts in the window, in the theme's colours."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
)
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from skylabeler.analysis import night_charts
from skylabeler.analysis.night_charts import Area, Chart, Words
from skylabeler.gui import theme
from skylabeler.gui.widgets.basics import tip
from skylabeler.labels.classes import CLEAR, COVERED

LARGEST_SCALE, SMALLEST_SCALE = 1.5, 0.7
_ALIGNMENTS = {
    "start": (0.0, Qt.AlignmentFlag.AlignLeft),
    "middle": (0.5, Qt.AlignmentFlag.AlignHCenter),
    "end": (1.0, Qt.AlignmentFlag.AlignRight),
}
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}


class ChartView(QWidget):
    chosen = Signal(str)  # a night or a month

    def __init__(self) -> None:
        super().__init__()
        self.chart = Chart("", 1, 1, [])
        self._hovered: Area | None = None
        self._marked = ""
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setMouseTracking(True)
        theme.themes.changed.connect(self.update)

    def show_chart(self, chart: Chart, marked: str = "") -> None:
        """The area that stands for the period `marked` gets an outline."""
        period = self._hovered and self._hovered.period
        self.chart, self._marked = chart, marked
        self._hovered = next((a for a in self._areas() if period and a.period == period), None)
        self.setAccessibleName(chart.title)
        self.updateGeometry()
        self.update()

    def position_of(self, period: str) -> QPointF:
        area = next(area for area in self._areas() if area.period == period)
        return self._transform().map(_polygon(area).boundingRect().center())

    def minimumSizeHint(self) -> QSize:
        return QSize(round(SMALLEST_SCALE * self.chart.width), 0)

    def heightForWidth(self, width: int) -> int:
        return round(self.chart.height * min(width / self.chart.width, LARGEST_SCALE))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setTransform(self._transform())
            font = self.font()
            font.setPixelSize(night_charts.FONT_SIZE)
            font.setHintingPreference(font.HintingPreference.PreferNoHinting)
            painter.setFont(font)
            for shape in self.chart.shapes:
                if isinstance(shape, Words):
                    _write(painter, shape)
                else:
                    self._fill(painter, shape)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._area_at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        area = self._area_at(event.position())
        if area and area.period and event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(area.period)

    def focusInEvent(self, event: QFocusEvent) -> None:
        areas = self._areas()
        marked = (area for area in areas if area.period == self._marked)
        self._hover(self._hovered or next(marked, areas[-1] if areas else None))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrows go from one night or month to the next, and Enter opens it."""
        areas, key = self._areas(), Qt.Key(event.key())
        if areas and key in _STEPS:
            place = areas.index(self._hovered) + _STEPS[key] if self._hovered else 0
            self._hover(area := areas[place % len(areas)])
            beside = self.mapToGlobal(self.position_of(area.period)).toPoint()
            QToolTip.showText(beside, tip(area.tip), self)
        elif self._hovered and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit(self._hovered.period)
        else:
            super().keyPressEvent(event)

    def _fill(self, painter: QPainter, area: Area) -> None:
        outlined = area is self._hovered or (area.period and area.period == self._marked)
        outline = ink(night_charts.TEXT if area is self._hovered else night_charts.MUTED)
        painter.setPen(QPen(outline, 1) if outlined else Qt.PenStyle.NoPen)
        painter.setBrush(ink(area.ink, area.opacity) if area.ink else Qt.BrushStyle.NoBrush)
        painter.drawPolygon(_polygon(area))

    def _hover(self, area: Area | None) -> None:
        if area is not self._hovered:
            self._hovered = area
            self.setToolTip(tip(area.tip) if area else "")
            shapes = Qt.CursorShape
            self.setCursor(
                shapes.PointingHandCursor if area and area.period else shapes.ArrowCursor
            )
            self.update()

    def _areas(self) -> list[Area]:
        return [shape for shape in self.chart.shapes if isinstance(shape, Area) and shape.tip]

    def _area_at(self, position: QPointF) -> Area | None:
        point, rule = self._transform().inverted()[0].map(position), Qt.FillRule.OddEvenFill
        return next((a for a in self._areas() if _polygon(a).containsPoint(point, rule)), None)

    def _transform(self) -> QTransform:
        fitting = min(self.width() / self.chart.width, self.height() / self.chart.height)
        scale = min(fitting, LARGEST_SCALE)
        return QTransform(scale, 0, 0, scale, (self.width() - scale * self.chart.width) / 2, 0)


def ink(name: str, opacity: float = 1.0) -> QColor:
    look = theme.current()
    colour, strength = {
        "clear": (look.of(CLEAR), 1.0),
        "outer": (look.of(CLEAR), 0.55),
        "cloudy": (look.of(COVERED), 0.9),
        night_charts.EMPTY: (look.line, 1.0),
        night_charts.RULE: (look.muted, 0.4),
        night_charts.TEXT: (look.text, 1.0),
        night_charts.MUTED: (look.muted, 1.0),
    }[name]
    if look.red_only and opacity < 1:
        opacity *= 0.6  # red figures need a dark ground
    return theme.colour(colour, strength * opacity)


def _polygon(area: Area) -> QPolygonF:
    return QPolygonF([QPointF(*point) for point in area.points])


def _write(painter: QPainter, words: Words) -> None:
    share, alignment = _ALIGNMENTS[words.anchor]
    painter.setPen(ink(words.ink))
    box = QRectF(words.x - 200 * share, words.y - 20, 200, 40)
    painter.drawText(box, alignment | Qt.AlignmentFlag.AlignVCenter, words.text)
