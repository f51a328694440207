import sqlite3
from contextlib import closing

import pytest

from skylabeler import Project, SkyLabelerError, cast
from skylabeler.store.ballots import BallotBox
from skylabeler.store.database import DamagedDatabase, NewerFormat
from skylabeler.store.settings import read_settings


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def closed(project):
    """The folder of a closed project with one vote."""
    cast(project, "Ana", {project.frames[0].id: {1: "clear"}})
    project.close()
    return project.folder


def assert_whole(folder):
    with Project.open(folder) as project:
        assert len(project.frames) == 16
        assert project.tally(project.frames[0].id).votes_of("Ana") == {1: "clear"}
        assert project.cameras[0].calibration


@pytest.mark.parametrize("name", ["votes.sqlite", "records.sqlite"])
@pytest.mark.parametrize(
    "left", [b"", b"S", b"junk" * 999, None], ids=["empty", "byte", "junk", "half"]
)
def test_a_damaged_database_offers_its_backup(closed, run, name, left):
    whole = (closed / name).read_bytes()
    (closed / name).write_bytes(whole[: len(whole) // 2] if left is None else left)
    with pytest.raises(DamagedDatabase, match="skylabeler recover") as damage:
        Project.open(closed)
    assert damage.value.backup
    assert "restored" in run("recover", closed).out
    assert_whole(closed)
    assert list(closed.glob(f"damaged-*{name}"))


@pytest.mark.parametrize("name", ["votes.sqlite", "records.sqlite"])
def test_another_database_in_its_place_and_a_cut_backup_are_both_damage(closed, run, name):
    (other,) = {"votes.sqlite", "records.sqlite"} - {name}
    (closed / name).write_bytes((closed / other).read_bytes())
    (closed / "backups" / f"99990101-{name}").write_bytes(b"S")
    with pytest.raises(DamagedDatabase):
        Project.open(closed)
    run("recover", closed)
    assert_whole(closed)


def test_a_lost_index_is_rebuilt_from_the_files(closed, run):
    for path in closed.rglob("*records.sqlite"):
        path.unlink()
    assert "afresh" in run("recover", closed).out
    assert_whole(closed)


@pytest.mark.parametrize("newer", ["skylabeler.toml", "votes.sqlite", "records.sqlite"])
def test_a_newer_format_is_refused_untouched(closed, newer):
    if newer.endswith("toml"):
        (closed / newer).write_text("format = 99\nnovelty = true\n")
    else:
        with closing(sqlite3.connect(closed / newer)) as database:
            database.execute("PRAGMA user_version = 99")
    before = contents(closed)
    with pytest.raises(NewerFormat, match="newer SkyLabeler"):
        Project.open(closed)
    assert contents(closed) == before


def test_a_migration_is_whole_or_absent(closed, monkeypatch):
    released, step = BallotBox.MIGRATIONS, "CREATE TABLE novelty (x)"
    monkeypatch.setattr(BallotBox, "MIGRATIONS", (*released, (step, "NONSENSE")))
    with pytest.raises(SkyLabelerError):
        Project.open(closed)
    monkeypatch.setattr(BallotBox, "MIGRATIONS", (*released, (step,)))
    assert_whole(closed)


def test_a_vote_that_finds_no_room_fails_plainly_and_is_not_shown(project):
    project.ballot_box.query("PRAGMA max_page_count = 1")
    votes = {record.id: dict.fromkeys(range(37), "covered") for record in project.frames}
    with pytest.raises(SkyLabelerError, match="disk has room"):
        cast(project, "Ana", votes)
    assert not project.tallies


@pytest.mark.parametrize("link", ["cache", "models/cells", "votes.sqlite-journal"])
def test_a_project_with_a_link_that_leads_out_is_refused(closed, tmp_path, link):
    (closed / link).parent.mkdir(exist_ok=True)
    (closed / link).symlink_to(tmp_path / "outside")
    with pytest.raises(SkyLabelerError, match="is a link"):
        Project.open(closed)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_editors_save_them(tmp_path, encoding):
    text = 'lat_deg = 34\r\nlon_deg = "-111.5"  # west\r\nannotators = ["Zoë"]'
    (tmp_path / "skylabeler.toml").write_bytes(text.encode(encoding))
    settings = read_settings(tmp_path)
    assert (settings.lat_deg, settings.lon_deg, settings.annotators) == (34, -111.5, ("Zoë",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lat = 3", "unknown field `lat`"),
        ("blind_share = 10", "blind_share"),
        ("a = 1,5", "line 1"),
        ("", "is empty"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, cause):
    (tmp_path / "skylabeler.toml").write_text(text)
    with pytest.raises(SkyLabelerError, match=cause):
        read_settings(tmp_path)
