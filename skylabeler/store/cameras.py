"""What a project knows about its camera during one stretch of time, and how that is stored."""

import zlib
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from skylabeler.camera.geometry import Geometry, mask_shape
from skylabeler.camera.lens import Calibration


@dataclass(frozen=True, eq=False)
class Camera:
    """Holds for frames of this size, from `since` until the next camera of the size begins."""

    width: int
    height: int
    since: float | None = None  # a Unix time; None is from the first frame
    calibration: Calibration | None = None
    problem: str | None = None  # why there is no calibration
    by_hand: bool = False
    rms_deg: float | None = None
    matched: int = 0
    packed_mask: bytes | None = None
    mask_by_hand: bool = False
    reference: dict[str, Any] | None = None  # the clear-sky response
    learnt_from: int = 0  # how many frames there were when mask and reference were learnt

    @property
    def since_utc(self) -> datetime | None:
        return None if self.since is None else datetime.fromtimestamp(self.since, UTC)

    @cached_property
    def mask(self) -> np.ndarray | None:
        if self.packed_mask is None:
            return None
        rows, columns = mask_shape(self.width, self.height)
        content = zlib.decompressobj().decompress(self.packed_mask, rows * columns)
        return np.frombuffer(content, bool).reshape(rows, columns)

    @cached_property
    def geometry(self) -> Geometry | None:
        return Geometry(self.calibration, self.mask) if self.calibration else None

    @cached_property
    def key(self) -> str:
        """Changes whenever measurements made with this camera would."""
        inputs = self.calibration, self.packed_mask, self.reference
        return f"{zlib.crc32(msgspec.json.encode(inputs)):08x}"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def pack_mask(mask: np.ndarray | None) -> bytes | None:
    return None if mask is None else zlib.compress(mask.astype(bool).tobytes())


def encode_cameras(cameras: list[Camera]) -> str:
    return msgspec.json.encode(cameras, enc_hook=lambda value: value.tolist()).decode()


def decode_cameras(text: str) -> list[Camera]:
    return msgspec.json.decode(text, type=list[Camera])
