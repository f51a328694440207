"""Weighted sparse representation: the class whose training pictures rebuild a picture best."""

from dataclasses import dataclass

import numpy as np

from skylabeler.models.embedded import EmbeddingModel
from skylabeler.models.sparse import class_residuals, encode


@dataclass(eq=False)
class SparseCoder(EmbeddingModel):
    penalty: float = 0.05  # λ, for signals of length 1 and weights of mean 1

    def _code(self, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Once centred, one class is nearly minus the other, so negative coefficients would mislead.
        codes = encode(signals, self.atoms, self.penalty, signed=not self.standardise)
        residuals = class_residuals(signals, self.atoms, self.labels, len(self.classes), codes)
        return residuals, codes.coefficients
