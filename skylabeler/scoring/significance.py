"""Whether one model is really more accurate than another."""

from dataclasses import dataclass

import numpy as np

ALPHA = 0.05


@dataclass(frozen=True)
class TTest:
    t: float
    p: float

    @property
    def significant(self) -> bool:
        return self.p < ALPHA


def independent_t_test(first: np.ndarray, second: np.ndarray) -> TTest | None:
    """The cell paper's test, on two lists of accuracies; None if neither varies."""
    error = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / len(first))
    return _test(first.mean() - second.mean(), error, 2 * len(first) - 2)


def paired_t_test(first: np.ndarray, second: np.ndarray) -> TTest | None:
    """The sharper test when both models met the same nights; None if the gap never varies."""
    gaps = first - second
    return _test(gaps.mean(), gaps.std(ddof=1) / np.sqrt(len(gaps)), len(gaps) - 1)


def _test(gap: float, error: float, freedom: int) -> TTest | None:
    from scipy.special import stdtr

    if error < 1e-12:
        return None
    return TTest(float(gap / error), float(2 * stdtr(freedom, -abs(gap / error))))
