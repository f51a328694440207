"""Blind calibration on the real cameras: time, accuracy, altered copies, and what is refused.

The baseline is the plain recipe's first step alone: `sep`'s background and source extraction on
the frames that the solver read.
"""

import csv
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache
from pathlib import Path
from time import perf_counter

import numpy as np
import sep
from PIL import Image
from rich.console import Console
from rich.table import Table

from skylabeler.camera.grid import cell_samples
from skylabeler.camera.lens import Calibration
from skylabeler.camera.solve import CalibrationError, Solution, calibrate
from skylabeler.frames.discovery import find_frames
from skylabeler.frames.frame import Frame, FrameInfo, ReadOptions, Site
from skylabeler.frames.reading import read_frame

MMT = Site(31.6888, -110.8846)
SVALBARD = Site(78.148, 16.043), ReadOptions(time_pattern="%d%m%y_%H%M%S")


@dataclass(frozen=True)
class RealCamera:
    folder: str
    site: Site
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (frozen)


CAMERAS = {
    "lowell": RealCamera("lowell/frames", Site(34.7443, -111.4223)),
    "lasilla": RealCamera("lasilla", Site(-29.2594, -70.7329)),
    "umd": RealCamera("umd", Site(39.0021, -76.9560), ReadOptions("America/New_York")),
    "ali": RealCamera("ali", Site(32.32, 80.02), ReadOptions("Asia/Shanghai")),
    **{f"mmt {year}": RealCamera(f"mmt/{year}", MMT) for year in (2011, 2012, *range(2015, 2021))},
    "svalbard, small": RealCamera("svalbard/clear", *SVALBARD),
    "svalbard, full size": RealCamera("svalbard/fullsize", *SVALBARD),
    "poker-flat": RealCamera("poker-flat", Site(65.126, -147.479)),
}


@cache
def frames_of(data: Path, name: str) -> list[Frame]:
    camera = CAMERAS[name]
    return [read_frame(path, camera.options) for path in find_frames([data / camera.folder])]


def solve(frames: Sequence[Frame], site: Site) -> Solution:
    by_id = {frame.info.id: frame for frame in frames}
    return calibrate([frame.info for frame in frames], lambda info: by_id[info.id], site)


def attempt(frames: Sequence[Frame], site: Site) -> Solution | str:
    try:
        return solve(frames, site)
    except CalibrationError as error:
        return str(error)


def shifted(frames: Sequence[Frame], hours: float) -> list[Frame]:
    def late(info: FrameInfo) -> FrameInfo:
        return replace(info, time_utc=info.time_utc and info.time_utc + timedelta(hours=hours))

    return [replace(frame, info=late(frame.info)) for frame in frames]


def warped(frame: Frame, matrix: np.ndarray, shift: np.ndarray, size: Sequence[int]) -> Frame:
    """The pixel at p goes to `matrix @ p + shift`."""
    back = np.linalg.inv(matrix)
    inverse = np.c_[back, 0.5 - back @ (shift + 0.5)].ravel().tolist()
    picture = Image.fromarray(frame.pixels).transform(
        (size[0], size[1]), Image.Transform.AFFINE, inverse, Image.Resampling.BICUBIC
    )
    info = replace(frame.info, width=size[0], height=size[1])
    return replace(frame, info=info, pixels=np.array(picture))


def alterations(lens: Calibration) -> dict[str, tuple[np.ndarray, np.ndarray, list[int]]]:
    """By name: the matrix, the shift and the new size."""
    size, centre = np.array([lens.width, lens.height]), np.array([lens.centre_x, lens.centre_y])
    cos, sin = np.cos(0.65), np.sin(0.65)
    turn, deg = np.array([[cos, -sin], [sin, cos]]), lens.px_per_deg
    plans = {
        "flipped": (np.diag([1.0, -1.0]), size * [0, 1], size),
        "transposed": (np.eye(2)[::-1], np.zeros(2), size[::-1]),
        "turned 37°": (turn, centre - turn @ centre, size),
        "cropped off centre": (np.eye(2), [45 * deg, 35 * deg] - centre, [120 * deg, 85 * deg]),
        "scaled 0.7": (0.7 * np.eye(2), np.zeros(2), 0.7 * size),
        "scaled 1.6": (1.6 * np.eye(2), np.zeros(2), 1.6 * size),
        "8% taller": (np.diag([1, 1.08]), np.zeros(2), size * [1, 1.08]),
    }
    return {name: (m, np.asarray(s), [int(v) for v in new]) for name, (m, s, new) in plans.items()}


def grid_gap_deg(
    found: Calibration, true: Calibration, move: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> float:
    """The largest distance between two grids, on the sensor. `move` takes the true pixels over."""
    places = [part.ravel() for part in cell_samples(3)]
    expected = move(np.stack(true.to_pixel(*places), axis=1))
    shown = ((expected >= 0) & (expected < [found.width, found.height])).all(axis=1)
    gaps = np.linalg.norm(np.stack(found.to_pixel(*places), axis=1) - expected, axis=1)
    return float(gaps[shown].max() / found.px_per_deg)


def star_list_gap_deg(calibration: Calibration, path: Path) -> float:
    """The median distance to the observatory's own list of altitudes, azimuths and pixels."""
    with path.open() as lines:
        columns = ("Alt", "Az", "xcentroid", "ycentroid")
        alt, az, x, y = np.array([[float(r[c]) for c in columns] for r in csv.DictReader(lines)]).T
    ours_x, ours_y = calibration.to_pixel(alt, az)
    return float(np.nanmedian(np.hypot(ours_x - x, ours_y - y)) / calibration.px_per_deg)


def _sep_seconds(frames: Sequence[Frame]) -> float:
    sep.set_extract_pixstack(5_000_000)
    start = perf_counter()
    for frame in frames:
        pixels = np.nan_to_num(frame.pixels)
        background = sep.Background(pixels)
        sep.extract(pixels - background.back(), 5, err=background.rms(), deblend_cont=1)
    return perf_counter() - start


def _camera_row(data: Path, name: str) -> tuple[list[str], Solution | None]:
    frames, site = frames_of(data, name), CAMERAS[name].site
    start = perf_counter()
    solution = attempt(frames, site)
    seconds = f"{perf_counter() - start:.2f}"
    if isinstance(solution, str):
        return [name, seconds, "", "refused"], None
    listed = data / CAMERAS[name].folder / "astrometry.csv"
    gap = f"{star_list_gap_deg(solution.calibration, listed):.2f}" if listed.exists() else ""
    used = [frame for frame in frames if frame.info.id in solution.frame_ids]
    scores = f"{solution.rms_deg:.3f}", str(solution.matched), gap
    return [name, seconds, f"{_sep_seconds(used):.2f}", *scores], solution


def _hardship_row(data: Path, name: str, solution: Solution) -> list[str]:
    frames, site, lens = frames_of(data, name), CAMERAS[name].site, solution.calibration
    dated = [frame for frame in frames if frame.info.time_utc]
    alone = [attempt([frame], site) for frame in dated]
    gaps = [grid_gap_deg(each.calibration, lens) for each in alone if isinstance(each, Solution)]
    counts = [each.matched if isinstance(each, Solution) else 0 for each in alone]
    best, copies, failed = dated[int(np.argmax(counts))], [], []
    for how, (matrix, shift, size) in alterations(lens).items():
        copy = attempt([warped(best, matrix, shift, size)], site)
        if isinstance(copy, str):
            failed.append(how)
        else:
            move = lambda points, m=matrix, s=shift: points @ m.T + s  # noqa: E731
            copies.append(grid_gap_deg(copy.calibration, lens, move))
    clocks = [attempt(shifted([best], hours), site) for hours in (-1, 1, 3, -7)]
    return [
        name,
        f"{len(gaps)} of {len(dated)}, {max(gaps):.2f}°",
        f"{len(copies)} of {len(copies) + len(failed)}, {max(copies):.2f}° {', '.join(failed)}",
        f"{sum(isinstance(each, str) and '--timezone' in each for each in clocks)} of 4",
    ]


def main() -> None:
    if not os.environ.get("SKYLABELER_DATA"):
        sys.exit("This needs real frames: set SKYLABELER_DATA.")
    data = Path(os.environ["SKYLABELER_DATA"])
    cameras = Table("camera", "solve s", "sep alone s", "RMS °", "stars", "from the list °")
    hardships = Table(
        "camera",
        "single frames solved, worst gap",
        "altered copies, worst gap",
        "wrong clocks named",
    )
    for name in CAMERAS:
        row, solution = _camera_row(data, name)
        cameras.add_row(*row)
        if solution:
            hardships.add_row(*_hardship_row(data, name, solution))
        frames_of.cache_clear()
    Console(width=130).print(cameras, hardships)


if __name__ == "__main__":
    main()
