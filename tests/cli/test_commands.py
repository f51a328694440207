import json
import subprocess
import sys
import tomllib

import pytest

LOWELL = ("--lat", "34.7443", "--lon", "-111.4223")


def test_the_whole_loop_on_lowell(run, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("init", "p", data / "lowell/frames", *LOWELL).code == 0
    zenith = json.loads(run("locate", "p", "--alt", 90, "--az", 0, "--json").out)
    assert zenith == pytest.approx({"x": 706.0, "y": 482.2, "cell": 0}, abs=2)
    assert "489" in run("labels", "import", "p", data / "lowell/labels.csv").out
    assert run("train", "p", "--tune").code == 0
    predicted = {(row["file"], row["cell"]): row for row in run("predict", "p").rows}
    labels = run("labels", "export", "p", "--merged").rows
    assert (len(predicted), len(labels)) == (14 * 37, 489)
    right = [predicted[row["file"], row["cell"]]["label"] == row["label"] for row in labels]
    assert sum(right) / len(right) > 0.9
    assert [path.name for path in tmp_path.iterdir()] == ["p"]


def test_a_local_clock_is_refused_until_its_zone_is_given(run, data, tmp_path):
    outcome = run("init", tmp_path, data / "umd", "--lat", "39.0021", "--lon", "76.956 W")
    assert (outcome.code, "--timezone" in outcome.err) == (0, True)
    assert run("locate", tmp_path, "--alt", 90, "--az", 0).code == 1
    assert run("calibrate", tmp_path, "--timezone", "America/New_York").code == 0
    assert run("locate", tmp_path, "--alt", 90, "--az", 0).code == 0


def test_predictions_follow_the_file_contract(run, project):
    outcome = run("predict", project.folder)
    assert outcome.out.startswith("file,time_utc,cell,label,confidence,p_clear,p_moon,p_covered")
    assert [row["cell"] for row in outcome.rows] == [str(cell) for cell in range(37)] * 16
    for row in outcome.rows:
        assert row["confidence"] == row.get(f"p_{row['label']}", "")
    assert {"clear", "covered", "blocked"} <= {row["label"] for row in outcome.rows}


def test_inspect_reports_good_files_and_names_bad_ones(run, sky, tmp_path):
    (tmp_path / "bad.fits").write_text("not a frame")
    outcome = run("inspect", min(sky.folder.rglob("*.fits")), tmp_path / "bad.fits", "--json")
    (facts,) = json.loads(outcome.out)
    assert (facts["time_utc"], facts["width"]) == (
        sky.shots[0].frame().info.time_utc.isoformat(),
        480,
    )
    assert (outcome.code, "bad.fits" in outcome.err) == (1, True)


def test_add_names_skipped_files_and_succeeds(run, project, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    outcome = run("add", project.folder, tmp_path / "more")
    assert (outcome.code, "cut.jpg" in outcome.err) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("predict", "{empty}"), "is not a project"),
        (("init", "{empty}/p", "{empty}/nowhere"), "no file or folder"),
        (("init", "{empty}/p", "{frames}", "--lat", "95", "--lon", "0"), "latitude"),
        (("init", "{empty}/p", "{frames}", "--lat", "45"), "both latitude and longitude"),
        (("init", "{empty}/p", "{frames}", "--timezone", "Mars/Olympus"), "Mars/Olympus"),
        (("train", "{project}"), "no labels"),
        (("train", "{project}", "--task", "moods"), "no task 'moods'"),
        (("labels", "import", "{project}", "{empty}/votes.csv"), "votes.csv"),
        (("locate", "{project}", "--alt", "100", "--az", "0"), "altitude"),
    ],
)
def test_a_mistake_gets_one_sentence(run, project, sky, tmp_path, arguments, cause):
    places = {"empty": tmp_path, "frames": sky.folder, "project": project.folder}
    outcome = run(*(argument.format(**places) for argument in arguments))
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert cause in outcome.err
    assert not (tmp_path / "p").exists()


def test_help_loads_no_numerical_library():
    script = "import sys, skylabeler.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "torch", "xgboost", "PySide6"} & set(loaded)


def test_the_version_is_that_of_the_package(run, pytestconfig):
    package = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]
    outcome = run("--version")
    assert (outcome.code, outcome.out) == (0, f"skylabeler {package['version']}\n")
