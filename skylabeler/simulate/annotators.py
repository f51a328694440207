"""Three simulated annotators, each wrong in a way of their own."""

import zlib
from dataclasses import dataclass

import numpy as np

from skylabeler.labels.classes import BLOCKED, CELL_CLASSES, CLEAR, COVERED, MOON
from skylabeler.simulate.shots import Shot


@dataclass(frozen=True)
class Annotator:
    name: str
    tolerated_share: float  # how much cloud they typically let pass in a cell
    slip_rate: float

    def votes(self, shot: Shot) -> dict[int, str]:
        """The label for each open cell; always the same for the same shot."""
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), int(shot.time.timestamp())])
        return {
            cell: self._vote(truth, share, rng)
            for cell, (truth, share) in enumerate(
                zip(shot.truth(), shot.cloud_share(), strict=True)
            )
            if truth != BLOCKED
        }

    def _vote(self, truth: str, cloud_share: float, rng: np.random.Generator) -> str:
        if rng.random() < self.slip_rate:
            return str(rng.choice(CELL_CLASSES, p=(0.45, 0.1, 0.45)))
        if cloud_share > min(self.tolerated_share * rng.lognormal(0, 0.5), 0.9):
            return COVERED
        return MOON if truth == MOON else CLEAR


ANNOTATORS = (
    Annotator("Simulated careful", tolerated_share=0.10, slip_rate=0.01),
    Annotator("Simulated strict", tolerated_share=0.04, slip_rate=0.03),
    Annotator("Simulated hasty", tolerated_share=0.25, slip_rate=0.06),
)
