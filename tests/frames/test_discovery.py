import os

import pytest

from skylabeler.frames.discovery import find_frames, is_frame_file
from skylabeler.frames.frame import FrameError

FRAMES = [
    "20240301/ccd1_20240301_221530.jpg",
    "20240301/night/a.FITS.GZ",
    "C-thick-dark/C_1img.png",
    "b.fz",
    "dark/c.TIFF",
    "latest_run/d.fts",
]
OTHERS = [
    "20240301/thumbnails/ccd1_20240301_221530.jpg",
    "20240301/keogram/image.jpg",
    "20240301/allsky-keogram_ccd1_20240301_night.jpg",
    "20240301/startrails-20240301.jpg",
    "20240301/panorama_ccd1_20240301_221530.jpg",
    "20240301/._ccd1_20240301_221530.jpg",
    "20240301/a.jpg.part",
    "latest.jpg",
    ".Trash/a.jpg",
    "@eaDir/a.jpg",
    "capture.log.gz",
    "timelapse.mp4",
]


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / ".camera"
    for name in FRAMES + OTHERS:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def test_a_capture_tree_gives_only_its_frames(tree):
    assert find_frames([tree]) == [tree / name for name in FRAMES]
    assert [name for name in FRAMES + OTHERS if is_frame_file(tree / name, tree)] == FRAMES


def test_links_and_overlapping_paths_give_each_frame_once(tree):
    (tree / "loop").symlink_to(tree)
    (tree / "a-newest.jpg").symlink_to(tree / FRAMES[0])
    (tree / "broken.jpg").symlink_to(tree / "gone.jpg")
    assert find_frames([tree, tree / "dark", tree / "b.fz"]) == [tree / name for name in FRAMES]


def test_what_is_named_is_kept(tree):
    assert len(find_frames([tree / "latest.jpg", tree / "20240301/thumbnails"])) == 2


def test_a_missing_path_is_a_mistake(tmp_path):
    with pytest.raises(FrameError, match="There is no file or folder"):
        find_frames([tmp_path / "typo"])


def test_a_night_that_is_deleted_during_the_search_does_not_end_it(tmp_path, monkeypatch):
    for night in "ab":
        (tmp_path / night).mkdir()
        (tmp_path / night / "1.jpg").touch()
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda at: scandir(at / "gone" if at.name == "a" else at))
    assert find_frames([tmp_path]) == [tmp_path / "b/1.jpg"]
