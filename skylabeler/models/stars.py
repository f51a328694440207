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
DOUBTFUL_SHARE = 0.8  # what noise alone can make of a cell without stars
TWILIGHT_SUN_DEG = -12


class StarRule:
    def fit(self, samples: Samples, progress: Progress = quiet) -> Self:
        """There is nothing to learn."""
        return self

    def terms(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """The named parts of each row's log-odds of `covered`; NaN without star evidence."""
        column = dict(zip(inputs.columns, inputs.values.T, strict=True))
        cloud = _more_than(COVERED_SHARE, column["cloud_share"])
        calmed = _more_than(_allowed_share(column), column["cloud_share"])
        veiled = np.logaddexp(np.nan_to_num(calmed), _veil_log_odds(column))
        return {
            "amount of cloud": cloud,
            "smooth twilight": calmed - cloud,
            "moonlit veil": veiled - calmed,
            "few stars to judge by": -0.8 * _doubt(column) * veiled,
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


def _more_than(limit: float | np.ndarray, share: np.ndarray) -> np.ndarray:
    """As log-odds."""
    return SHARPNESS * np.log((share + 0.02) / (limit + 0.02))


def _allowed_share(column: dict[str, np.ndarray]) -> np.ndarray:
    """Twilight hides the stars, but it lights any cloud, which then shows ripples."""
    twilit = np.clip((column["sun_alt"] - TWILIGHT_SUN_DEG) / 2, 0, 1)
    smooth = np.clip(2 - 2 * column["ripple"] / CLEAR_RIPPLE, 0, 1)
    excused = np.nan_to_num(twilit * smooth * _doubt(column))
    return COVERED_SHARE + excused * (DOUBTFUL_SHARE - COVERED_SHARE)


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


def _doubt(column: dict[str, np.ndarray]) -> np.ndarray:
    """Up to 1, which it reaches where no star could have been seen and no cloud is lit."""
    by_stars = 1 / (1 + (column["transmission_error"] / 0.4) ** 2)
    return 1 - np.maximum(by_stars, np.minimum(3 * column["lit_share"], 1))


def _probability(log_odds: np.ndarray) -> np.ndarray:
    """Never quite certain."""
    return 0.5 + 0.498 * np.tanh(log_odds / 2)
