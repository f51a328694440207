import json
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from astropy.io import fits
from PIL import Image, ImageDraw

from skylabeler import SkyLabelerError, predict, query, watch
from skylabeler.camera.grid import CENTRE_ALT_DEG, CENTRE_AZ_DEG
from skylabeler.errors import Cancelled
from skylabeler.project import watching
from skylabeler.project.indexing import index_files
from skylabeler.simulate.shots import Shot
from skylabeler.simulate.weather import Weather
from skylabeler.sky.ephemeris import moon, to_radec

PATIENCE_S = 60
NEW_MOON = datetime(2025, 10, 22, 1, tzinfo=UTC)
FULL_MOON = datetime(2025, 11, 5, 1, tzinfo=UTC)
ZENITH = {"alt_deg": 90, "az_deg": 0}


@pytest.fixture
def camera(project, tmp_path):
    """An empty folder that the project follows; its earlier frames are classified."""
    list(predict(project))
    (tmp_path / "camera").mkdir()
    project.update_settings(sources=(str(tmp_path / "camera"),))
    return tmp_path / "camera"


@pytest.fixture
def shot(sky):
    def shot(minute=0, start=NEW_MOON, **weather):
        return Shot(start + timedelta(minutes=minute), Weather(**weather), sky.shots[0].camera)

    return shot


class Listener:
    def __init__(self):
        self.results, self.remarks = queue.Queue(), queue.Queue()

    def next(self):
        return self.results.get(timeout=PATIENCE_S)

    def hears(self, words):
        while words not in self.remarks.get(timeout=PATIENCE_S):
            pass
        return True


@contextmanager
def watched(project):
    listener, stopped = Listener(), threading.Event()

    def go_on(*step):
        if stopped.is_set():
            raise Cancelled

    def follow():
        with suppress(Cancelled):
            for result in watch(project, say=listener.remarks.put, progress=go_on):
                listener.results.put(result)

    thread = threading.Thread(target=follow)
    thread.start()
    try:
        yield listener
    finally:
        stopped.set()
        thread.join()
    assert listener.results.empty()


def published(project):
    return json.loads((project.folder / "latest.json").read_text())


def notice(path, size):
    picture = Image.new("RGB", size, (10, 10, 40))
    ImageDraw.Draw(picture).text((40, size[1] // 2), "CAMERA OFFLINE", font_size=48)
    picture.save(path)
    return path


def test_each_frame_is_classified_once_and_a_restart_catches_up(project, camera, shot):
    with watched(project) as listener:
        first = shot(0).write(camera / "tonight")
        assert (listener.next().file, published(project)["sky"]) == (
            f"tonight/{first.name}",
            "clear",
        )
        (camera / "latest.fits").write_bytes(first.read_bytes())
        shot(9).write(camera / "tonight/thumbnails")
        shot(2, thick=1).write(camera / "tomorrow/deeper")
        assert listener.next().sky == "cloudy"
        shot(1).write(camera / "tonight")
        assert (listener.next().sky, published(project)["sky"]) == ("clear", "cloudy")
    missed = [shot(minute).write(camera).name for minute in (3, 4)]
    with watched(project) as listener:
        assert {listener.next().file, listener.next().file} == set(missed)
    assert published(project)["file"] == missed[-1]


@pytest.mark.parametrize("full_size_first", [False, True])
def test_a_file_is_taken_only_once_it_is_whole(project, camera, shot, tmp_path, full_size_first):
    content = shot().write(tmp_path).read_bytes()
    with watched(project) as listener, (camera / "slow.fits").open("wb", buffering=0) as file:
        listener.hears("Watching")
        file.truncate(len(content) * full_size_first)
        file.write(content[: len(content) // 2])
        time.sleep(1)
        assert listener.results.empty()
        file.write(content[len(content) // 2 :])
        assert listener.next().sky == "clear"


def test_a_broken_file_is_named_and_the_watch_goes_on(project, camera, shot, monkeypatch):
    monkeypatch.setattr(watching, "UNREADABLE_AFTER_S", 0.2)
    with watched(project) as listener:
        (camera / "bad.jpg").write_text("<html>")
        assert listener.hears("bad.jpg is not a FITS")
        shot().write(camera)
        assert listener.next().status == "ok"


def test_a_camera_that_was_turned_is_noticed(project, camera, shot):
    with watched(project) as listener:
        draft = shot().write(camera.parent)
        with fits.open(draft, mode="update") as hdus:
            hdus[0].data = np.rot90(hdus[0].data).copy()
        draft.rename(camera / draft.name)
        listener.next()
        assert listener.hears("no longer fit the calibration")
    assert project.cameras[-1].since_utc == project.frames[-1].time_utc


@pytest.mark.parametrize("size", [(480, 480), (640, 360)])
def test_an_offline_notice_is_never_clear(project, camera, shot, size):
    with watched(project) as listener:
        for minute in (0, 1):  # the second time, the very same picture is known already
            shot(minute).write(camera)
            assert listener.next().sky == "clear"
            notice(camera / f"offline{minute}.jpg", size)
            assert listener.next().status == published(project)["status"] == "not sky"
            assert query(project, **ZENITH).answer == "not sky"
    assert {cell["label"] for cell in published(project)["cells"]} <= {"unknown", "blocked"}


def test_the_command_prints_lines_and_ends_on_a_signal(project, camera, shot):
    command = [sys.executable, "-m", "skylabeler", "watch", project.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        path = shot().write(camera)
        line = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGTERM)
        assert process.stdout.read() == ""
    assert (line, line["file"], len(line["cells"])) == (published(project), path.name, 37)
    assert process.returncode == 0 or sys.platform == "win32"


def test_frames_that_a_killed_watch_stored_but_never_printed_come_next_time(project, camera, shot):
    names = {shot(minute).write(camera).name for minute in range(3)}
    index_files(project, sorted(camera.iterdir()))
    script = (
        "import os, sys, skylabeler as sl\n"
        "for _ in sl.watch(sl.Project.open(sys.argv[1])): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, project.folder]).returncode == 9
    with watched(project) as listener:
        assert {listener.next().file for _ in names} == names
    with watched(project) as listener:
        newer = shot(9).write(camera)
        assert listener.next().file == newer.name


def towards(cell):
    return {"alt_deg": CENTRE_ALT_DEG[cell], "az_deg": CENTRE_AZ_DEG[cell]}


def test_each_case_has_its_own_answer(project, camera, shot):
    dawn = NEW_MOON + timedelta(hours=12)
    shots = [shot(), shot(30, thick=1), shot(start=FULL_MOON), shot(start=dawn)]
    index_files(project, [each.write(camera) for each in shots])
    index_files(project, [notice(camera / f"{NEW_MOON:%Y%m%d}_020000.jpg", (480, 480))])
    bright = moon(project.site, FULL_MOON)
    cases = {
        "clear": (NEW_MOON, ZENITH),
        "covered": (NEW_MOON + timedelta(minutes=30), ZENITH),
        "not sky": (NEW_MOON + timedelta(minutes=60), ZENITH),
        "stale": (NEW_MOON + timedelta(minutes=20), ZENITH),
        "blocked": (NEW_MOON, towards(35)),
        "outside": (NEW_MOON, {"alt_deg": 24, "az_deg": 100}),
        "daylight": (dawn, ZENITH),
        "moon": (FULL_MOON, {"alt_deg": bright.alt_deg - 3, "az_deg": bright.az_deg}),
    }
    minute = timedelta(minutes=1)
    answers = [query(project, at=at + minute, **target) for at, target in cases.values()]
    assert [answer.answer for answer in answers] == list(cases)
    assert (answers[0].age_s, answers[0].confidence > 0.5, answers[3].confidence) == (
        90,  # from the start of a 60 s exposure
        True,
        None,
    )


def test_a_frame_from_the_future_is_not_fresh(project, camera, shot):
    index_files(project, [shot(start=NEW_MOON.replace(year=2095)).write(camera)])
    assert query(project, **ZENITH).answer == "stale"


def test_ra_and_dec_on_the_command_line(run, project, camera, shot):
    partly = replace(shot(), weather=Weather(thick=0.12, seed=3))
    index_files(project, [partly.write(camera)])
    for cell in (
        int(np.argmin(partly.cloud_share()[:28])),
        int(np.argmax(partly.cloud_share()[:28])),
    ):
        ra, dec = to_radec(*towards(cell).values(), project.site, NEW_MOON)
        out = run("query", project.folder, "--ra", ra, "--dec", dec, "--at", NEW_MOON, "--json").out
        assert (json.loads(out)["cell"], json.loads(out)["answer"]) == (cell, partly.truth()[cell])


@pytest.mark.parametrize(
    "target",
    [{}, {"ra_deg": 1}, {"ra_deg": 1, "dec_deg": 91}, {"ra_deg": 1, "dec_deg": 1} | ZENITH],
)
def test_a_wrong_target_is_a_mistake(project, target):
    with pytest.raises(SkyLabelerError):
        query(project, **target)
