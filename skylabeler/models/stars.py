"""The star rule: a cell's class from physics alone, with no labels."""

from pathlib import Path
from typing import Self

import numpy as np

from skylabeler.models.protocol import Inputs, Samples
from skylabeler.progress import Progress, quiet


class StarRule:
    def fit(self, samples: Samples, progress: Progress = quiet) -> Self:
        """There is nothing to learn."""
        return self

    def terms(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """The named parts of each row's log-odds of `covered`."""
        transmission, error = inputs.select(("transmission", "transmission_error")).T
        return {"starlight lost": 1.7 * (0.6 - transmission) / np.hypot(0.1, error)}

    def predict_proba(self, inputs: Inputs) -> np.ndarray:
        covered = 0.5 + 0.49 * np.tanh(sum(self.terms(inputs).values()) / 2)
        moon = 0.001 + 0.97 * inputs.select(("moon_inside",))[:, 0]
        return np.c_[(1 - covered) * (1 - moon), (1 - covered) * moon, covered]

    def save(self, folder: Path) -> None:
        """There is nothing to keep."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()
