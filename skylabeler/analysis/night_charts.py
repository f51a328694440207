"""The charts of observable time as plain shapes, which the report and the window both draw."""

import math
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skylabeler.analysis.observable import ObservableTime, Spell, Totals
from skylabeler.analysis.sky_state import SkyState
from skylabeler.camera import grid

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
EMPTY, RULE, TEXT, MUTED = "empty", "rule", "text", "muted"  # inks, besides the states' own
FONT_SIZE = 11
_STATES = (SkyState.CLEAR, SkyState.OUTER, SkyState.CLOUDY)

Point = tuple[float, float]


@dataclass(frozen=True)
class Area:
    points: tuple[Point, ...]
    ink: str  # empty for an area that only answers the pointer
    opacity: float = 1.0
    tip: str = ""
    period: str = ""  # the night or month that a click opens


@dataclass(frozen=True)
class Words:
    x: float
    y: float  # of the line's middle
    text: str
    anchor: str = "middle"  # or "start" or "end"
    ink: str = MUTED


@dataclass(frozen=True)
class Chart:
    title: str
    width: float
    height: float
    shapes: list[Area | Words]  # in drawing order, with y downwards


def percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def month_name(month: str) -> str:
    return f"{MONTHS[int(month[5:7]) - 1]} {month[:4]}"


def describe(period: str, totals: Totals) -> str:
    if not totals.dark_h:
        return f"{period}: no dark hours"
    if not totals.data_h:
        return f"{period}: no data in {totals.dark_h:.1f} dark hours"
    return (
        f"{period}: {percent(totals.observable_fraction)} observable;"
        f" data for {totals.data_h:.1f} of {totals.dark_h:.1f} dark hours"
    )


def legend_chart() -> Chart:
    shapes: list[Area | Words] = []
    for place, state in enumerate(SkyState):
        ink = EMPTY if state == SkyState.NO_DATA else state.word
        shapes += [_box(62 * place, 2, 10, 10, ink), Words(62 * place + 14, 7, state.word, "start")]
    return Chart("The colours", 250, 14, shapes)


def calendar_chart(time: ObservableTime, year: str, width: float = 680) -> Chart:
    """A tile for each night, filled with the shares of its time with data."""
    left, top, pitch, nights = 32, 18, 17, time.nights
    per_day = (width - left) / 31
    shapes: list[Area | Words] = [
        Words(left + (day - 0.5) * per_day - 1, 8, str(day)) for day in (1, 5, 10, 15, 20, 25, 30)
    ]
    for row, name in enumerate(MONTHS):
        y = top + row * pitch
        shapes.append(Words(left - 7, y + pitch / 2 - 1, name, "end"))
        for day in range(monthrange(int(year), row + 1)[1]):
            night = f"{year}-{row + 1:02}-{day + 1:02}"
            box = left + day * per_day, y, per_day - 2, pitch - 2
            shapes.append(_box(*box, EMPTY, opacity=1 if night in nights else 0.4))
            if night in nights:
                shapes += _stack(*box, nights[night])
                shapes.append(_box(*box, "", tip=describe(night, nights[night]), period=night))
    return Chart(f"The nights of {year}", width, top + 12 * pitch, shapes)


def months_chart(time: ObservableTime, year: str, width: float = 680, height: float = 130) -> Chart:
    """Each month's shares of the time with data; the figure above is the observable share."""
    left, top, months = 60, 20, time.months
    pitch, bottom = (width - left) / 12, top + height
    shapes: list[Area | Words] = [Words(left - 5, bottom + 27, "coverage", "end")]
    for share in (0, 0.5, 1):
        y = bottom - height * share
        shapes += [_box(left, y, 12 * pitch, 0.7, RULE), Words(left - 5, y, percent(share), "end")]
    for column, name in enumerate(MONTHS):
        month, middle = f"{year}-{column + 1:02}", left + (column + 0.5) * pitch
        shapes.append(Words(middle, bottom + 12, name))
        if totals := months.get(month):
            tip = describe(month_name(month), totals)
            shapes += [
                *_stack(middle - 15, top, 30, height, totals),
                Words(middle, top - 10, percent(totals.observable_fraction), ink=TEXT),
                Words(middle, bottom + 27, percent(totals.coverage)),
                _box(middle - 23, 1, 46, bottom + 35, "", tip=tip, period=month),
            ]
    return Chart(f"The months of {year}", width, bottom + 37, shapes)


def strips_chart(time: ObservableTime, month: str, width: float = 366) -> Chart:
    """A strip for each night with frames, along the site's mean solar time."""
    left, top, pitch = 46, 18, 13
    dark = [spell for night in time.every_night.values() for spell in night.dark]
    first_h = math.floor(min((spell.start_h for spell in dark), default=6))
    last_h = math.ceil(max((spell.end_h for spell in dark), default=18))
    per_h = (width - left - 40) / (last_h - first_h)

    def bar(spell: Spell, y: float, ink: str) -> Area:
        x = left + (spell.start_h - first_h) * per_h
        return _box(x, y, (spell.end_h - spell.start_h) * per_h, pitch - 2, ink)

    names = [name for name in time.filmed if name.startswith(month)]
    height = top + pitch * len(names)
    shapes: list[Area | Words] = []
    for hour in range(first_h, last_h + 1):
        if hour % (2 if last_h - first_h <= 14 else 4) == 0:
            x = left + (hour - first_h) * per_h
            shapes += [Words(x, 8, f"{(hour + 12) % 24}h"), _box(x, 15, 0.5, height - 15, RULE)]
    for row, name in enumerate(names):
        night, y = time.every_night[name], top + row * pitch
        shapes += [
            Words(left - 6, y + 5.5, f"{int(name[8:])} {MONTHS[int(month[5:]) - 1]}", "end"),
            *(bar(spell, y, EMPTY) for spell in night.dark),
            *(bar(spell, y, spell.state.word) for spell in night.spells),
            Words(width - 2, y + 5.5, percent(night.totals.observable_fraction), "end"),
            _box(0, y - 1, width, pitch, "", 1, describe(name, night.totals), name),
        ]
    return Chart(f"The nights of {month_name(month)}", width, height, shapes)


def cover_chart(totals: Totals, inner_circle_deg: float) -> Chart:
    """How often each cell was covered, as seen from below: north up, east to the left."""
    shapes: list[Area | Words] = []
    for cell, cover in enumerate(totals.cell_cover):
        outline = _on_map(*grid.outline(cell, steps=8))
        tip = "no data" if cover is None else f"covered {percent(cover)} of the time"
        shapes += [
            Area(outline, EMPTY, 0.4),
            Area(outline, SkyState.CLOUDY.word, 0.65 * (cover or 0), f"Cell {cell}: {tip}"),
        ]
    for ring in range(1, grid.RINGS + 1):
        is_inner = ring * grid.RING_DEG == inner_circle_deg
        shapes.append(_ring(ring * grid.RING_DEG, *((0.7, TEXT) if is_inner else (0.3, RULE))))
    for az_deg in np.arange(grid.SECTORS) * grid.SECTOR_DEG:
        alt_deg = np.array([90 - grid.RING_DEG, grid.LOWEST_ALT_DEG])
        aside_deg = np.degrees(0.15 / (90 - alt_deg))
        sides = np.r_[alt_deg, alt_deg[::-1]], az_deg + np.r_[aside_deg, -aside_deg[::-1]]
        shapes.append(Area(_on_map(*sides), RULE))
    centres = _on_map(grid.CENTRE_ALT_DEG, grid.CENTRE_AZ_DEG)
    for centre, cover in zip(centres, totals.cell_cover, strict=True):
        shapes.append(Words(*centre, percent(cover).removesuffix("%"), ink=TEXT))
    compass = _on_map(np.full(4, grid.LOWEST_ALT_DEG - 4.5), np.arange(4) * 90)
    shapes += [Words(*point, name) for point, name in zip(compass, "NESW", strict=True)]
    return Chart("How often each cell is covered, in percent", 300, 300, shapes)


def _on_map(alt_deg: np.ndarray, az_deg: np.ndarray) -> tuple[Point, ...]:
    radius, az = 2.05 * (90 - alt_deg), np.radians(az_deg)
    x, y = 150 - radius * np.sin(az), 150 - radius * np.cos(az)
    return tuple(zip(x.tolist(), y.tolist(), strict=True))


def _ring(zenith_deg: float, width_deg: float, ink: str) -> Area:
    az_deg = np.linspace(0, 360, 73)
    alt_deg = 90 - zenith_deg + np.repeat([-width_deg / 2, width_deg / 2], len(az_deg))
    return Area(_on_map(alt_deg, np.r_[az_deg, az_deg[::-1]]), ink)


def _box(
    x: float,
    y: float,
    width: float,
    height: float,
    ink: str,
    opacity: float = 1,
    tip: str = "",
    period: str = "",
) -> Area:
    corners = (x, y), (x + width, y), (x + width, y + height), (x, y + height)
    return Area(corners, ink, opacity, tip, period)


def _stack(x: float, y: float, width: float, height: float, totals: Totals) -> Iterator[Area]:
    """Clear, outer and cloudy, from the bottom up."""
    bottom = y + height
    for state, hours in zip(
        _STATES, (totals.clear_h, totals.outer_h, totals.cloudy_h), strict=True
    ):
        if hours:
            part = height * hours / totals.data_h
            bottom -= part
            yield _box(x, bottom, width, part, state.word)
