import numpy as np
import pytest
from PIL import Image, ImageDraw

from skylabeler.frames.discovery import find_frames
from skylabeler.frames.notices import is_drawn
from skylabeler.frames.reading import read_frame

RNG = np.random.default_rng(0)
BACKGROUNDS = {
    "gradient": np.tile(np.linspace(0, 120, 640), (480, 1)),
    "test card": RNG.integers(1, 200, (1, 8)).repeat(80, axis=1).repeat(480, axis=0),
    "banner over the last frame": RNG.normal(60, 8, (480, 640)),
}


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_a_notice_is_drawn(tmp_path, background):
    picture = Image.fromarray(BACKGROUNDS[background].astype(np.uint8))
    if background.startswith("banner"):
        ImageDraw.Draw(picture).rectangle((120, 170, 520, 310), fill=30)
    ImageDraw.Draw(picture).text((130, 210), "CAMERA OFFLINE", font_size=44, fill=255)
    picture.save(tmp_path / "notice.jpg")
    assert is_drawn(read_frame(tmp_path / "notice.jpg"))


def test_real_frames_are_not(data):
    folders = ("lasilla", "mmt", "svalbard", "poker-flat", "umd")
    paths = find_frames(data / folder for folder in folders)
    assert [path.name for path in paths if is_drawn(read_frame(path))] == []
