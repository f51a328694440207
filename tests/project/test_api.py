"""What a newcomer types into the Python API works, or gets a sentence."""

import time
from pathlib import Path

import numpy as np
import pytest

import skylabeler as sl


@pytest.mark.parametrize("kind", [str, Path])
def test_one_path_stands_for_a_list_of_one(project, sky, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    sky.shots[0].write(Path("more"))
    sl.add_frames(project, kind("more"))
    assert project.settings.sources[-1] == str(tmp_path / "more")


def test_a_frame_may_be_given_by_its_record_and_found_by_its_name(project):
    frame = project.find(Path(project.frames[2].path).name)
    assert frame == project.frames[2]
    assert frame in project
    sl.cast(project, "Ana", {frame: {0: "clear"}})
    sl.cast(project, "Ana", {frame: "cirrus"})
    sl.reassign(project, "Ana", "Ben", frame)
    sl.flag(project, "Ben", frame.id, "fog")
    tally = project.tally(frame)
    assert (tally.votes_of("Ben"), tally.flag) == ({0: "clear", -1: "cirrus"}, "fog")


def test_votes_are_exported_to_a_path(labelled, tmp_path):
    sl.export_votes(labelled, str(tmp_path / "votes.csv"))
    sl.export_labels(labelled, tmp_path / "labels.csv")
    assert sl.import_votes(labelled, tmp_path / "votes.csv") == 0
    assert (tmp_path / "labels.csv").read_text().startswith("file,cell,label,status\n2025")


def test_a_circle_is_placed_with_public_names_only(project, monkeypatch):
    monkeypatch.chdir(project.folder.parent)
    with sl.Project(project.folder.name) as same:
        sl.place_by_hand(same, same.frames[0], sl.from_circle(480, 480, 200, 210, 230, 0, False))
        assert (sl.locate(same, 90, 0).x, same.folder) == (pytest.approx(200), project.folder)


def test_mistakes_get_a_sentence(project):
    with pytest.raises(sl.SkyLabelerError, match="no file nowhere"):
        sl.import_votes(project, "nowhere.csv")
    with pytest.raises(sl.SkyLabelerError, match="no frame 'nowhere"):
        project.find("nowhere.fits")
    project.close()
    with pytest.raises(sl.SkyLabelerError, match="is closed"):
        sl.cast(project, "Ana", {project.frames[0]: "cirrus"})


def test_a_project_is_made_from_one_path_in_a_with_block(sky, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sky.shots[0].write(Path("more"))
    with sl.create_project("project", "more") as project:
        assert len(project.frames) == 1


def test_one_name_stands_for_a_list_of_one(labelled):
    (outcome,) = sl.occlusion(labelled, "stars", kinds="black", frames=1)
    assert outcome.model == "stars"


def test_predictions_take_a_frames_id(project):
    frame = project.frames[0]
    assert sl.predict_frame(project, frame.id).labels == sl.predict_frame(project, frame).labels
    with pytest.raises(sl.SkyLabelerError, match="Only the CNN models"):
        sl.explain(project, frame.id, "stars")


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be changed")
def test_a_moment_without_a_zone_is_utc(project, monkeypatch):
    frame = project.frames[2]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        snapshot = sl.latest(project, at=frame.time_utc.replace(tzinfo=None))
    time.tzset()
    assert snapshot.time_utc == sl.latest(project, at=frame.time_utc).time_utc


def test_settings_take_numpys_numbers(project):
    project.update_settings(elevation_m=np.float32(2400), seed=np.int64(3))
    assert (project.settings.elevation_m, project.settings.seed) == (2400, 3)
