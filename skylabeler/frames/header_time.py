"""The time in a FITS header or in EXIF."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from skylabeler.frames.dates import YEARS, month_number
from skylabeler.frames.frame import Stamp
from skylabeler.frames.source import Cards, number

_UTC_CARDS = (
    *("DATE-UTC", "DATE_UTC", "DATEUTC", "UTC-OBS", "UTC_OBS", "OBS-UTC", "TIME-UTC", "TIME_UTC"),
    *("UTC-TIME", "UTCSTART", "UTSTART", "UT-START", "UT-OBS", "UTTIME", "UT-TIME", "UTC", "UT"),
)
_START_CARDS = ("DATE-OBS", "DATE_OBS", "DATEOBS", "DATE-BEG", "DATE-STA", "OBSDATE", "OBS-DATE")
_UTC_DAY_CARDS = ("UTDATE", "UT-DATE", "UTC-DATE", "DATE-UT")
_CLOCK_CARDS = ("TIME-OBS", "TIME_OBS", "TIMEOBS", "OBSSTART", "OBSTIME", "TIME-BEG", "TIME")
_DAY_COUNTS = {"MJD-OBS": 0, "MJD_OBS": 0, "MJD": 0, "JD": 2_400_000.5, "JD-OBS": 2_400_000.5}
_MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)

_CLOCK = r"(?P<h>\d\d?):(?P<m>\d\d?)(?::(?P<s>\d\d?(?:[.,]\d*)?))?"
_ZONE = r" ?(?P<zone>Z|UTC?|GMT|[+-]\d\d(?::?\d\d)?)?"
_MONTH = r"(?P<month>[A-Z]{3})[A-Z]*"
_CLOCK_ONLY = re.compile(_CLOCK + _ZONE, re.ASCII)
_MOMENTS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        rf"(?P<year>\d{{4}})[-/:.](?P<month>\d\d?)[-/:.](?P<day>\d\d?)(?:[T _]{_CLOCK}{_ZONE})?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
        rf"(?:[T _]?(?P<h>\d\d):?(?P<m>\d\d):?(?P<s>\d\d(?:\.\d*)?){_ZONE})?",
        rf"(?:[A-Z]{{3}} )?{_MONTH} (?P<day>\d\d?) {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
        rf"(?:[A-Z]{{3}},? )?(?P<day>\d\d?)[- ]{_MONTH}[- ](?P<year>\d{{4}})(?: {_CLOCK}{_ZONE})?",
        r"(?P<day>\d\d)/(?P<month>\d\d)/(?P<year>[7-9]\d)",  # FITS before 1999
    )
]


def recorded_stamps(cards: Cards) -> tuple[Stamp, ...]:
    """The header's best time and that of EXIF, as far as the file has them."""
    return tuple(filter(None, (next(_header_stamps(cards), None), _exif_stamp(cards))))


def _header_stamps(cards: Cards) -> Iterator[Stamp]:
    """Every time in the header, the most trustworthy first."""
    for name in (*_UTC_CARDS, *_UTC_DAY_CARDS):
        if isinstance(moment := parse_moment(cards.get(name, "")), datetime):
            yield Stamp(moment.replace(tzinfo=moment.tzinfo or UTC), f"header {name}")
    for name in (*_START_CARDS, *_UTC_DAY_CARDS):
        yield from _dated_stamps(cards, name)
    for name, zero in _DAY_COUNTS.items():
        with suppress(ValueError, OverflowError):
            days = number(cards, name, 0)
            moment = _MJD_ZERO + timedelta(milliseconds=round((days - zero) * 86_400_000))
            # A bare MJD or JD without a fraction names only the day.
            if moment.year in YEARS and (days % 0.5 or "OBS" in name):
                yield Stamp(moment, f"header {name}")
    for name in ("DATE-LOC", "DATE"):
        yield from _dated_stamps(cards, name)


def _dated_stamps(cards: Cards, name: str) -> Iterator[Stamp]:
    day = parse_moment(cards.get(name, ""))
    if isinstance(day, datetime):
        yield _beside_utc_clock(cards, name, day)
    elif day:
        for clock_name in (*_UTC_CARDS, *_CLOCK_CARDS):
            if clock := _parse_clock(cards.get(clock_name, "")):
                is_utc = clock_name in _UTC_CARDS or name in _UTC_DAY_CARDS
                moment = datetime.combine(day, clock, clock.tzinfo or (UTC if is_utc else None))
                yield Stamp(moment, f"header {name} + {clock_name}")


def _beside_utc_clock(cards: Cards, name: str, moment: datetime) -> Stamp:
    """Where a UT card shows that an unmarked time is local, UT wins, on the nearest day."""
    for clock_name in _UTC_CARDS:
        if not moment.tzinfo and (clock := _parse_clock(cards.get(clock_name, ""))):
            same_day = datetime.combine(moment, clock, None)
            utc = same_day + timedelta(days=round((moment - same_day) / timedelta(days=1)))
            if name not in _START_CARDS or abs(utc - moment) > timedelta(minutes=20):
                return Stamp(utc.replace(tzinfo=UTC), f"header {name} + {clock_name}")
    return Stamp(moment, f"header {name}")


def _exif_stamp(tags: Cards) -> Stamp | None:
    for kind in ("Original", "Digitized", ""):
        text = tags.get(f"DateTime{kind}", "")
        fraction, offset = tags.get(f"SubsecTime{kind}", ""), tags.get(f"OffsetTime{kind}", "")
        for spelling in (f"{text}.{fraction}{offset}", text + offset, text):
            if isinstance(moment := parse_moment(spelling), datetime):
                return Stamp(moment, f"exif DateTime{kind}")
    return None


def parse_moment(text: str) -> datetime | date | None:
    """A date with or without a time of day, in any spelling that cannot be misread."""
    text = " ".join(text.upper().split())
    for pattern in _MOMENTS if text else ():
        if match := pattern.fullmatch(text):
            with suppress(ValueError):
                day = _day(match["year"], match["month"], match["day"])
                return datetime.combine(day, _clock(match)) if match.groupdict().get("h") else day
    return None


def _day(year: str, month: str, day: str) -> date:
    full_year = int(year) + (1900 if len(year) == 2 else 0)
    if full_year not in YEARS:
        raise ValueError(year)
    return date(full_year, month_number(month), int(day))


def _parse_clock(text: str) -> time | None:
    if match := _CLOCK_ONLY.fullmatch(text.upper()):
        with suppress(ValueError):
            return _clock(match)
    return None


def _clock(match: re.Match[str]) -> time:
    seconds = float((match["s"] or "0").replace(",", "."))
    if seconds < 61:  # a leap second, or 59.9996 rounded up
        seconds = min(seconds, 59.999999)
    zone = match["zone"] or ""
    zone = "Z" if zone.isalpha() else zone
    return time.fromisoformat(f"{match['h']:0>2}:{match['m']:0>2}:{seconds:09.6f}{zone}")
