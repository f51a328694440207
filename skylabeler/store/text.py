"""Reading the text files that people edit."""

from pathlib import Path

from charset_normalizer import from_bytes

from skylabeler.errors import SkyLabelerError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what editors and spreadsheets write


def read_text(path: Path, max_bytes: int) -> str:
    with path.open("rb") as file:
        if path.stat().st_size > max_bytes or len(content := file.read(max_bytes + 1)) > max_bytes:
            raise SkyLabelerError(
                f"{path} is larger than the limit of {max_bytes / 1e6:g} MB; split it up."
            )
    match = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None:
        raise SkyLabelerError(f"{path} is not a text file; save it as UTF-8 text or CSV.")
    return str(match)
