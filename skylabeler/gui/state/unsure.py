"""The cells that a person is not sure of. They are no votes, so they stay with the preferences."""

from collections.abc import Mapping
from pathlib import Path

from skylabeler.gui.state.preferences import preferences, project_key

CellsByFrame = Mapping[str, frozenset[int]]


class Unsure:
    def __init__(self, folder: Path, annotator: str) -> None:
        self._group = project_key(folder, "unsure", annotator)
        stored = preferences()
        stored.beginGroup(self._group)
        self.cells = {
            frame_id: frozenset(map(int, str(stored.value(frame_id)).split()))
            for frame_id in stored.childKeys()
        }

    def on(self, frame_id: str) -> frozenset[int]:
        return self.cells.get(frame_id, frozenset())

    def put(self, marks: CellsByFrame) -> None:
        stored = preferences()
        stored.beginGroup(self._group)
        for frame_id, cells in marks.items():
            if cells:
                stored.setValue(frame_id, " ".join(map(str, sorted(cells))))
            else:
                stored.remove(frame_id)
        self.cells |= marks
