"""The star rule: a cell's class from physics alone, with no labels."""

from pathlib import Path
from typing import Self

import numpy as np

from skylabeler.models.protocol import Inputs, Samples
from skylabeler.progress import Progress, quiet

COVERED_SHARE = 0.1  # of a cell, under cloud
WASHED_OUT_SHARE = 0.5
SHARPNESS = 2.6
CLEAR_MURK = 0.35  # the most that clear moonlit skies show, with a margin
CLEAR_AUREOLE = 0.5
CLEAR_RIPPLE = 0.6


class StarRule:
    def fit(self, samples: Samples, progress: Progress = quiet) -> Self:
        """There is nothing to learn."""
        return self

    def terms(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """The named parts of each row's log-odds of `covered`; NaN without star evidence."""
        column = dict(zip(inputs.columns, inputs.values.T, strict=True))
        cloud = SHARPNESS * np.log((column["cloud_share"] + 0.02) / (COVERED_SHARE + 0.02))
        veiled = np.logaddexp(np.nan_to_num(cloud), _veil_log_odds(column))
        return {
            "amount of cloud": cloud,
            "moonlit veil": veiled - cloud,
            "few stars to judge by": (_sureness(column) - 1) * veiled,
        }

    def predict_proba(self, inputs: Inputs) -> np.ndarray:
        covered = _probability(np.sum(list(self.terms(inputs).values()), axis=0))
        inside, glare = inputs.select(("moon_inside", "glare_share")).T
        moon = _probability(np.where(inside > 0, 8, 16 * (glare - WASHED_OUT_SHARE)))
        return np.c_[(1 - covered) * (1 - moon), (1 - covered) * moon, covered]

    def save(self, folder: Path) -> None:
        """There is nothing to keep."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()


def _veil_log_odds(column: dict[str, np.ndarray]) -> np.ndarray:
    """Stars shine through a moonlit sheet of cirrus, but it leaves no part of the sky dark.

    Haze and snow do that too, so the frame must show cloud as well, and the cell some ripples.
    """
    aureole = np.clip(np.nan_to_num(column["aureole"]) - CLEAR_AUREOLE, 0, 0.5)
    signs = [
        12 * (column["murk"] - CLEAR_MURK) + 3 * aureole,
        30 * (column["frame_cloud_share"] - 0.1),
        6 * (np.nan_to_num(column["ripple"], nan=9) - CLEAR_RIPPLE),  # NaN under the glare
    ]
    return np.nan_to_num(np.min(signs, axis=0), nan=-20).clip(max=2.5)


def _sureness(column: dict[str, np.ndarray]) -> np.ndarray:
    """From 0.2, where no star could have been seen and no cloud is lit, to 1."""
    by_stars = 1 / (1 + (column["transmission_error"] / 0.4) ** 2)
    return 0.2 + 0.8 * np.maximum(by_stars, np.minimum(3 * column["lit_share"], 1))


def _probability(log_odds: np.ndarray) -> np.ndarray:
    """Never quite certain."""
    return 0.5 + 0.498 * np.tanh(log_odds / 2)
