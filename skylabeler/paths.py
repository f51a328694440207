"""Where the product's own files are."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE = Path(__file__).parent

# A wheel carries resources/ inside the package; a checkout has it alongside.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"


def home() -> Path:
    """The folder for this user's preferences, logs, the demo and new projects."""
    return Path(os.environ.get("SKYLABELER_HOME") or user_data_path("SkyLabeler", appauthor=False))
