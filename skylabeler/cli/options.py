"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

ProjectArg = Annotated[Path, Argument(metavar="PROJECT", help="The project's folder.")]
PathsArg = Annotated[list[Path], Argument(metavar="PATH...", help="Frames, or folders of frames.")]
ModelOpt = Annotated[str | None, Option(metavar="NAME", help="Such as stars, xgboost or dwsrc.")]
TaskOpt = Annotated[str | None, Option(metavar="cells|sky-type", help="Default: the project's.")]
JsonOpt = Annotated[bool, Option("--json", help="Print JSON.")]

LatOpt = Annotated[str | None, Option(metavar="DEG", help="Latitude, north positive.")]
LonOpt = Annotated[str | None, Option(metavar="DEG", help="Longitude, east positive.")]
ElevationOpt = Annotated[float | None, Option(metavar="M", help="Metres above the sea.")]
TimezoneOpt = Annotated[
    str | None, Option(metavar="ZONE", help="The zone of the camera's clock. Default: UTC.")
]
TimeFromOpt = Annotated[
    str | None, Option(metavar="header|name|exif", help="Where to take the time from.")
]
TimePatternOpt = Annotated[
    str | None, Option(metavar="PATTERN", help="The time in the name, such as %d%m%y_%H%M%S.")
]
BayerOpt = Annotated[
    str | None, Option(metavar="PATTERN", help="The colour mosaic, such as RGGB, or none.")
]


def given_settings(lat: str | None, lon: str | None, **others: Any) -> dict[str, Any]:
    """The options that were given, under their names in the settings."""
    from skylabeler.frames.site import parse_angle

    site = {
        "lat_deg": None if lat is None else parse_angle(lat, "latitude"),
        "lon_deg": None if lon is None else parse_angle(lon, "longitude"),
    }
    return {name: value for name, value in (site | others).items() if value is not None}
