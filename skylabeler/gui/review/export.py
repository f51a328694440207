"""The menu's way to a training set."""

from PySide6.QtWidgets import QWidget

from skylabeler.gui.dialogs.files import ask_folder
from skylabeler.gui.state.session import Session
from skylabeler.gui.words import count


def export_training_set(window: QWidget, session: Session) -> None:
    from skylabeler.project import training_set

    if not (chosen := ask_folder(window, "Where to put the training set")):
        return
    folder, number = chosen / "training-set", 1
    while folder.exists():
        number += 1
        folder = chosen / f"training-set-{number}"
    session.background.run(
        training_set.export_training_set,
        *(session.project, folder),
        task=session.task,
        title="Exporting a training set",
        on_done=lambda frames: session.say(f"Wrote {count(frames, 'labelled frame')} to {folder}."),
    )
