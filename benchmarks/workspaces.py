"""Seconds until each workspace is on screen, and until its background work is done.

python -m benchmarks.workspaces PROJECT...

Give it the projects that benchmarks.scale and benchmarks.window leave behind.
The baseline is Label, which includes opening the project.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.window_rig import Rig
from skylabeler.gui.display import display_problem
from skylabeler.gui.workspaces import WORKSPACES

QUIET_S = 0.4  # work may start a moment after a workspace shows


def settled(rig):
    """When the last job ended."""
    while True:
        rig.until(lambda: not rig.session.background.tasks)
        ended = time.perf_counter()
        rig.rest(QUIET_S)
        if not rig.session.background.tasks:
            return ended


def measure(folder):
    rig = Rig()
    figures = [f"Label {rig.open(Path(folder)):.2f}"]
    settled(rig)
    for workspace in WORKSPACES[1:]:
        began = time.perf_counter()
        rig.window.show_workspace(workspace.name)
        rig.painted()
        shown_s = time.perf_counter() - began
        figures.append(f"{workspace.name} {shown_s:.2f}, {settled(rig) - began:.2f}")
    print(f"{len(rig.session.project.frames):,} frames in {folder}:", "; ".join(figures))
    rig.window.close()


def main():
    if display_problem():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    for folder in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as home:
            call = f"from benchmarks.workspaces import measure; measure({folder!r})"
            environment = os.environ | {"SKYLABELER_HOME": home}
            subprocess.run([sys.executable, "-c", call], env=environment, check=True)


if __name__ == "__main__":
    main()
