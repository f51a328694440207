"""Someone at the window, who has only a mouse and a keyboard."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT = Qt.MouseButton.LeftButton
PATIENCE_MS = 120_000


class Observer:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot

    @property
    def session(self):
        return self.window.page.session

    @property
    def label(self):
        return self.window.page.workspaces["Label"]

    @property
    def votes(self):
        return self.session.my_votes(self.session.record.id)

    @property
    def marks(self):
        return self.label.view.marks

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def settle(self):
        """Until the frame and its suggestions are on screen."""
        session = self.session
        self.wait(lambda: self.label.stage.is_current)
        self.wait(lambda: not session.predictions.is_coming(session.record))

    def press(self, *keys):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def go(self, index):
        self.press("Home", *["Right"] * index)
        self.settle()

    def stroke(self, *cells, release=True):
        view = self.label.view
        points = [view.position_of(cell) for cell in cells]
        QTest.mousePress(view.viewport(), LEFT, pos=points[0])
        for point in points[1:]:
            QTest.mouseMove(view.viewport(), point)
        if release:
            QTest.mouseRelease(view.viewport(), LEFT, pos=points[-1])

    def dialog(self):
        self.wait(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def type_in(self, field, words):
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, words)

    def click(self, widget):
        QTest.mouseClick(widget, LEFT)

    def choose(self, box, value):
        box.showPopup()
        QTest.keyClick(box.view(), Qt.Key.Key_Home)
        for _ in range(box.findData(value)):
            QTest.keyClick(box.view(), Qt.Key.Key_Down)
        QTest.keyClick(box.view(), Qt.Key.Key_Return)

    def give_name(self, name):
        dialog = self.dialog()
        self.type_in(dialog.name, name)
        QTest.keyClick(dialog.name, Qt.Key.Key_Return)

    def become(self, name):
        self.press("Ctrl+U")
        self.give_name(name)
