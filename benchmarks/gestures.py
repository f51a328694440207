"""Gestures that bring a partly cloudy simulated frame to its truth, replayed in the window.

python -m benchmarks.gestures

Every key press and every stroke counts, the choice of brush and the step to the next frame too.
The observer knows the truth and wastes no stroke, with suggestions or without.
"""

import os
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse.csgraph import connected_components

from benchmarks.window_rig import Rig
from skylabeler.camera.grid import NEIGHBOURS
from skylabeler.labels.classes import BLOCKED, CELL_CLASSES
from skylabeler.project.creating import create_project
from skylabeler.simulate.nights import plan_season, write_shots

FILL_KEYS = {"clear": "Shift+1", "covered": "Shift+3"}


def patches(truth, label):
    """The sets of touching cells of one class: a stroke can cover one, and no more."""
    cells = np.flatnonzero(truth == label)
    count, parts = connected_components(NEIGHBOURS[np.ix_(cells, cells)])
    return [cells[parts == part].tolist() for part in range(count)]


def walk(patch, here, seen):
    """A path over every cell of a patch that never leaves it."""
    seen.add(here)
    path = [here]
    for cell in patch:
        if NEIGHBOURS[here, cell] and cell not in seen:
            path += [*walk(patch, cell, seen), here]
    return path


def corrections(shown, truth, brush):
    """Keys and strokes, starting with the brush in hand."""
    steps = []
    for label in sorted(CELL_CLASSES, key=lambda each: each != brush):
        if wrong := [each for each in patches(truth, label) if (shown[each] != label).any()]:
            steps += [str(CELL_CLASSES.index(label) + 1)] * (label != brush)
            steps += [walk(patch, patch[0], set()) for patch in wrong]
            brush = label
    return steps


def from_nothing(truth, brush):
    """By strokes alone, and with the better of the two fills first."""
    painted = corrections(np.full(len(truth), ""), truth, brush)
    filled = (
        [key, *corrections(np.full(len(truth), label), truth, brush)]
        for label, key in FILL_KEYS.items()
    )
    return len(painted) + 1, min(map(len, filled)) + 1


def label_frame(rig, truth):
    rig.suggested()
    record, brush = rig.session.record, rig.label.labelling.brush
    shown = np.array([mark.label if mark else "" for mark in rig.label.view.marks])
    truth = np.where(shown == BLOCKED, BLOCKED, truth)
    steps = [*corrections(shown, truth, brush), "Return"]
    for step in steps:
        rig.press(step) if isinstance(step, str) else rig.stroke(step)
    votes = rig.session.my_votes(record.id)
    assert all(votes.get(cell) == label for cell, label in enumerate(truth) if label != BLOCKED)
    return len(steps), *from_nothing(truth, brush)


def main():
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    shots = plan_season(date(2025, 9, 24), 14, seed=5, every_min=75)
    with TemporaryDirectory() as folder:
        root = Path(folder)
        os.environ["SKYLABELER_HOME"] = folder
        write_shots(shots, root / "frames")
        create_project(root / "project", [root / "frames"], blind_share=0).project.close()
        rig, counts = Rig(), []
        rig.open(root / "project")
        rig.session.training.automatic = False  # the star rule's suggestions, with no label to help
        for shot in shots:
            truth = np.array(shot.truth())
            gestures = label_frame(rig, truth)
            if 0.1 <= np.mean(truth == "covered") <= 0.9:
                counts.append(gestures)
        rig.window.close()
    print(f"{len(counts)} partly cloudy simulated frames      median  mean")
    names = ("From suggestions", "From nothing, by strokes", "From nothing, with a fill")
    for name, column in zip(names, np.transpose(counts), strict=True):
        print(f"{name:<38}{np.median(column):>6g}{column.mean():>6.1f}")


if __name__ == "__main__":
    main()
