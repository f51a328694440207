"""Messages are written for the command line; the window has other names for the same remedies."""

import re

_SETTINGS = {
    "--lat and --lon": "the latitude and longitude",
    "--lat": "the latitude",
    "--lon": "the longitude",
    "--timezone": "the clock's zone",
    "with --time-from": "the source of the time",
    "--time-from": "the source of the time",
    "--time-pattern": "the time pattern",
    "--bayer": "the Bayer pattern",
}
_OPTION = re.compile(f"`?({'|'.join(_SETTINGS)})\\b`?")


def in_window_words(message: str) -> str:
    return _OPTION.sub(lambda match: _SETTINGS[match[1]], message)
