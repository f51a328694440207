"""Commands for vote files."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skylabeler.cli.console import opened
from skylabeler.cli.options import ProjectArg


def import_(
    project: ProjectArg,
    file: Annotated[Path, Argument(metavar="FILE", help="CSV with file,cell,annotator,label.")],
) -> None:
    """Import a vote file, whole or not at all."""
    from skylabeler.project.exchange import import_votes

    with opened(project) as known:
        print(f"New votes: {import_votes(known, file)}.")


def export(
    project: ProjectArg,
    merged: Annotated[bool, Option("--merged", help="The labels in place of the votes.")] = False,
) -> None:
    """Print the votes as CSV."""
    from skylabeler.project.exchange import export_labels, export_votes

    with opened(project) as known:
        (export_labels if merged else export_votes)(known, sys.stdout)
