"""Which night a moment belongs to."""

from datetime import UTC, datetime, timedelta

from skylabeler.frames.frame import Site

UNDATED = "undated"


def night_of(time: datetime | None, site: Site | None) -> str:
    """The evening's date, from noon to noon in mean solar time (Greenwich's without a site)."""
    if time is None:
        return UNDATED
    lon_deg = 180 - (180 - site.lon_deg) % 360 if site else 0.0
    return (time.astimezone(UTC) + timedelta(hours=lon_deg / 15 - 12)).date().isoformat()
