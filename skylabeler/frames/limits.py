"""How large a frame may be. Sizes are checked as declared, before any pixel is unpacked."""

from skylabeler.frames.frame import FrameError

MAX_PIXELS = 200_000_000
MAX_BYTES = 1_500_000_000
PAST_THE_LIMIT = f"past the limit of {MAX_PIXELS // 10**6} megapixels; bin or crop it"


def check_pixels(width: int, height: int) -> None:
    if min(width, height) < 2:
        raise FrameError(f"is only {width}×{height} pixels, which is no image of the sky")
    if width * height > MAX_PIXELS:
        raise FrameError(f"has {width}×{height} pixels, {PAST_THE_LIMIT}")


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise FrameError(
            f"is larger than the limit of {MAX_BYTES / 1e9:g} GB when unpacked; bin or crop it"
        )
