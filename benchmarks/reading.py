"""Reading one real frame, against astropy and Pillow.

SKYLABELER_DATA=... python -m benchmarks.reading
"""

import bz2
import hashlib
import os
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from astropy.io import fits
from PIL import Image

from skylabeler.frames.reading import read_frame, read_info, read_preview

PREVIEW_SIDE = 1600


def milliseconds(work):
    return 1000 * min(timeit.repeat(work, number=1, repeat=7))


def plain_preview(path):
    image = Image.open(path)
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return np.asarray(image)


def plain_picture(path):
    image = Image.open(path)
    return np.asarray(image), np.asarray(image.convert("F"))


def main(data, scratch):
    lowell, ali = scratch / "005.fits", next((data / "ali").glob("*.jpg"))
    lowell.write_bytes(bz2.decompress((data / "lowell/frames/005.fits.bz2").read_bytes()))
    info = read_info(lowell)
    cases = {
        "Lowell FITS: header and digest": (
            lambda: read_info(lowell),
            lambda: (fits.getheader(lowell), hashlib.sha256(lowell.read_bytes())),
        ),
        "Lowell FITS: pixels": (
            lambda: read_frame(lowell, info=info),
            lambda: fits.getdata(lowell).astype(np.float32),
        ),
        "18 MP JPEG: pixels and colour": (lambda: read_frame(ali), lambda: plain_picture(ali)),
        "18 MP JPEG: preview": (
            lambda: read_preview(ali, PREVIEW_SIDE),
            lambda: plain_preview(ali),
        ),
    }
    print(f"{'ms':32} {'ours':>7} {'plain':>7}")
    for name, (ours, plain) in cases.items():
        print(f"{name:32} {milliseconds(ours):7.1f} {milliseconds(plain):7.1f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(os.environ["SKYLABELER_DATA"]), Path(folder))
