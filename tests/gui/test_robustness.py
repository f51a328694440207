import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from skylabeler.gui.robustness.code_panel import CodePanel
from skylabeler.gui.state.background import THREAD, Background
from skylabeler.project.predicting import predict_frame
from skylabeler.project.training import train

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def workspace(window, monkeypatch):
    """Its jobs run in threads here, to spare each test a process."""
    submit = Background._submit
    monkeypatch.setattr(Background, "_submit", lambda s, t, _, *call: submit(s, t, THREAD, *call))
    return window.show_workspace("Robustness")


def test_without_labels_the_test_says_what_to_do(workspace, observer):
    observer.click(workspace.seeded.run)
    observer.wait(lambda: "no labels" in workspace.seeded.states.detail.text())
    observer.wait(workspace.seeded.run.isEnabled)


def test_a_flip_in_the_seeded_test_opens_by_hand(labelled, workspace, observer, session):
    page, results = workspace.seeded, workspace.seeded.results
    for index in range(page.kinds.count()):
        if page.kinds.item(index).text() != "Frost":
            page.kinds.setCurrentRow(index)
            QTest.keyClick(page.kinds, Qt.Key.Key_Space)
    observer.type_in(page.frames, "3")
    observer.click(page.run)
    observer.wait(results.isVisible)
    ((model, clean, *_, worst, flips, _, _),) = results.table.rows
    assert model == "stars"
    assert float(worst) < float(clean)
    assert results.gallery.tiles
    assert sum(len(tile.cells) for tile in results.gallery.tiles) == int(flips)
    tile = results.gallery.tiles[0]
    QTest.mouseClick(results.gallery.viewport(), LEFT, pos=QPoint(40, 40))
    observer.wait(lambda: workspace.by_hand.readout.answers)
    assert (session.record.id, workspace.by_hand.occluder) == (tile.frame_id, tile.occluder)
    assert set(tile.cells) <= set(workspace.by_hand.readout.flipped)


def test_answers_follow_a_dragged_occluder_and_the_map_shows(workspace, observer, qtbot):
    page = workspace.by_hand
    workspace.tabs.setCurrentWidget(page)
    observer.wait(lambda: page.readout.answers and page.view.picture)
    box = page.occluder.box
    start = page.view.position_at(box.left + box.width / 2, box.top + box.height / 2)
    target = page.view.position_of(24)
    QTest.mouseMove(page.view.viewport(), start)
    QTest.mousePress(page.view.viewport(), LEFT, pos=start)
    for step in (0.3, 0.6, 1):
        qtbot.wait(30)  # pyqtgraph drops moves that come faster
        QTest.mouseMove(page.view.viewport(), start + (target - start) * step)
    QTest.mouseRelease(page.view.viewport(), LEFT, pos=target)
    assert page.occluder.box != box
    observer.wait(lambda: [each.labels[24] == "clear" for each in page.readout.answers] == [1, 0])
    width = page.occluder.box.width
    observer.press("Alt+Shift+Right")
    assert page.occluder.box.width > width
    observer.click(page.map)
    observer.wait(page.map_note.isVisible)


def test_the_inspector_shows_a_cnn_answer_s_code(labelled, workspace, observer, session, qtbot):
    project = session.project
    train(project, "rwsrc")
    panel = CodePanel(session)
    qtbot.addWidget(panel)
    session.set_cell(3)
    prediction = predict_frame(project, session.record, "rwsrc")
    session.show_prediction(prediction)
    observer.wait(panel.isVisible)
    assert panel.residuals.rows[0][0] == prediction.labels[3]
    assert panel.atoms.tiles[0].caption.startswith("label hidden")  # Ana has not voted
    session.show_prediction(None)
    assert not panel.isVisible()
