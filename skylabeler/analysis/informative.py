"""Which frames a model would learn most from: those it is unsure of, and no two alike."""

import numpy as np

_ALIKE_WITHIN_S = 2700.0
_CURIOSITY = 0.02  # a sure model may be surely wrong, so an unfamiliar sky always counts a little


def doubt(probabilities: np.ndarray) -> np.ndarray:
    """(frames,) the expected share of wrong answers, from (frames, rows, classes).

    Rows of NaN are left out. A frame that has no other is wholly in doubt.
    """
    errors = np.ma.masked_invalid(1 - probabilities.max(axis=2))
    return errors.mean(axis=1).filled(1.0)


def looks(values: np.ndarray) -> np.ndarray:
    """(frames, columns) from (frames, rows, columns), scaled so that distances are about 1."""
    means = np.ma.masked_invalid(values).mean(axis=1)
    # Ranks, since one glaring frame would else flatten the differences between all others.
    filled = np.where(means.mask, np.ma.median(means, axis=0).filled(0), means.data)
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in filled.T], float).T
    centred = ranks - ranks.mean(axis=0)
    return centred / max(float(np.sqrt(2 * centred.var(axis=0).sum())), 1e-9)


def most_informative(
    doubts: np.ndarray, appearance: np.ndarray, times_s: np.ndarray, labelled: np.ndarray
) -> list[int]:
    """The frames that are not `labelled`, best first. `times_s` is NaN for an undated frame.

    Each pick lowers the worth of the frames that look like it or were taken near it.
    """

    def likeness(frame: int) -> np.ndarray:
        in_looks = np.exp(-4 * ((appearance - appearance[frame]) ** 2).sum(axis=1))
        in_time = np.exp(-(((times_s - times_s[frame]) / _ALIKE_WITHIN_S) ** 2))
        return 0.98 * np.fmax(in_looks, in_time)

    familiar = np.zeros(len(doubts))
    for frame in np.flatnonzero(labelled):
        familiar = np.maximum(familiar, likeness(frame))
    waiting, order = ~labelled, []
    while waiting.any():
        best = int(np.argmax(np.where(waiting, (doubts + _CURIOSITY) * (1 - familiar), -1)))
        order.append(best)
        waiting[best] = False
        familiar = np.maximum(familiar, likeness(best))
    return order
