"""A pyqtgraph plot in the window's colours."""

import html
from collections.abc import Callable, Sequence

import pyqtgraph as pg
from numpy.typing import ArrayLike

from skylabeler.gui import theme


class Plot(pg.PlotWidget):
    """Still and without a menu. The function given to `draw` runs again on a change of theme."""

    def __init__(self, x_label: str = "", y_label: str = "", legend: bool = False) -> None:
        super().__init__(background=None, enableMenu=False)
        self._labels = {"bottom": x_label, "left": y_label}
        self._drawing: Callable[[], object] = lambda: None
        self._legend = self.addLegend(offset=(-8, 8)) if legend else None
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(160, 120)
        self._redraw()
        theme.themes.changed.connect(self._redraw)

    def draw(self, drawing: Callable[[], object]) -> None:
        """Clear the plot and run `drawing`, which adds items in the current theme's colours."""
        self._drawing = drawing
        self._redraw()

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, name: str = "", dots: bool = False
    ) -> pg.PlotDataItem:
        points = {"symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None}
        pen = pg.mkPen(colour, width=2)
        style = points if dots else {}
        return self.plot(x, y, pen=pen, name=html.escape(name) or None, antialias=True, **style)

    def name_ticks(self, side: str, names: Sequence[str]) -> None:
        """Put names at 0, 1, 2... along the "bottom" or "left" axis."""
        self.getAxis(side).setTicks([list(enumerate(names))])

    def _redraw(self) -> None:
        look = theme.current()
        self.setBackground(look.panel)
        for side, label in self._labels.items():
            axis = self.getAxis(side)
            axis.setPen(look.line)
            axis.setTextPen(look.muted)
            axis.enableAutoSIPrefix(False)
            if label:
                axis.setLabel(html.escape(label), color=look.muted)
        if self._legend is not None:
            self._legend.setLabelTextColor(look.text)
        self.clear()
        self._drawing()
