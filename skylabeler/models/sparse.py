"""Weighted sparse coding: min ‖W(z − Dα)‖² + λ‖α‖₁, with W refitted to the residual.

A code uses a few dozen of the thousands of atoms. So each sample is solved on the Gram matrix of
a small working set, and one product for the whole batch finds the atoms that should join it.
"""

from dataclasses import dataclass

import numba
import numpy as np

ROUNDS = 5
TRUSTED_SHARE = 0.8  # φ is this quantile of the squared residuals
STEEPNESS = 8.0  # β is this over φ

_BATCH = 64
_NEWCOMERS = 40  # atoms that may join a working set at once
_SLACK = 0.02  # an atom left out may exceed its optimality bound by this share
_MAX_PASSES = 30
_MAX_SWEEPS = 2000


@dataclass(frozen=True, eq=False)
class Codes:
    coefficients: np.ndarray  # (samples, atoms)
    weights: np.ndarray  # (samples, features): the diagonal of W², with a mean of 1


def reweight(residuals: np.ndarray) -> np.ndarray:
    """The diagonal of W² for (samples, features) residuals: logistic, on each one's own scale."""
    squared = residuals**2
    rank = int(TRUSTED_SHARE * squared.shape[1])
    knee = np.partition(squared, rank, axis=1)[:, rank, None] + np.float32(1e-20)
    weights = 1 + np.tanh(STEEPNESS / 2 * (1 - squared / knee))
    return weights / weights.mean(axis=1, keepdims=True)


def encode(signals: np.ndarray, atoms: np.ndarray, penalty: float) -> Codes:
    """Code (samples, features) signals over (atoms, features), both float32."""
    coefficients = np.zeros((len(signals), len(atoms)), np.float32)
    weights = np.empty_like(signals)
    residuals = signals - atoms.mean(axis=0)
    for start in range(0, len(signals), _BATCH):
        rows = slice(start, start + _BATCH)
        for _ in range(ROUNDS):
            weights[rows] = reweight(residuals[rows])
            residuals[rows] = _solve(
                signals[rows], atoms, weights[rows], penalty / 2, coefficients[rows]
            )
    return Codes(coefficients, weights)


def class_residuals(
    signals: np.ndarray, atoms: np.ndarray, labels: np.ndarray, classes: int, codes: Codes
) -> np.ndarray:
    """(samples, classes): the weighted error of a signal rebuilt from one class's atoms alone."""
    residuals = np.empty((len(signals), classes), np.float32)
    used = codes.coefficients.any(axis=0)
    for label in range(classes):
        own = used & (labels == label)
        error = signals - codes.coefficients[:, own] @ atoms[own]
        residuals[:, label] = np.sqrt((codes.weights * error**2).sum(axis=1))
    return residuals


def _solve(
    signals: np.ndarray,
    atoms: np.ndarray,
    weights: np.ndarray,
    bound: float,
    coefficients: np.ndarray,
) -> np.ndarray:
    """Bring `coefficients` to the optimum for fixed weights, in place; return the residuals."""
    residuals = signals.copy()
    for row in np.flatnonzero(coefficients.any(axis=1)):
        used = np.flatnonzero(coefficients[row])
        residuals[row] -= coefficients[row, used] @ atoms[used]
    unsettled = np.arange(len(signals))
    for turn in range(_MAX_PASSES):
        pull = np.abs((weights[unsettled] * residuals[unsettled]) @ atoms.T)
        pull *= coefficients[unsettled] == 0
        if turn:  # on the first turn the weights are new, so no sample is settled
            open_ = pull.max(axis=1) > bound * (1 + _SLACK)
            unsettled, pull = unsettled[open_], pull[open_]
        if not len(unsettled):
            break
        for row, pulls in zip(unsettled, pull, strict=True):
            chosen = _working_set(coefficients[row], pulls, bound)
            coefficients[row, chosen], residuals[row] = _solve_on(
                signals[row], atoms[chosen], weights[row], bound, coefficients[row, chosen]
            )
    return residuals


def _working_set(code: np.ndarray, pulls: np.ndarray, bound: float) -> np.ndarray:
    """The atoms in use, and those that pull hardest or may soon."""
    near = np.flatnonzero(pulls > 0.85 * bound)
    return np.r_[np.flatnonzero(code), near[np.argsort(-pulls[near])[:_NEWCOMERS]]]


def _solve_on(
    signal: np.ndarray, atoms: np.ndarray, weights: np.ndarray, bound: float, code: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best code over these few atoms, starting from `code`, and its residual."""
    root = np.sqrt(weights)
    scaled = atoms * root
    gram = scaled @ scaled.T
    _descend(gram, scaled @ (root * (signal - code @ atoms)), code, np.float32(bound))
    return code, signal - code @ atoms


@numba.njit(cache=True, fastmath=True, nogil=True)
def _descend(gram: np.ndarray, pull: np.ndarray, code: np.ndarray, bound: float) -> None:
    """Coordinate descent, in place. `pull` is the atoms' correlation with the residual."""
    for _ in range(_MAX_SWEEPS):
        largest = 0.0
        for i in range(len(code)):
            if gram[i, i] <= 0:
                continue
            free = pull[i] + gram[i, i] * code[i]
            shrunk = max(free - bound, np.float32(0)) + min(free + bound, np.float32(0))
            step = shrunk / gram[i, i] - code[i]
            if step != 0:
                code[i] += step
                for j in range(len(code)):
                    pull[j] -= step * gram[i, j]
                largest = max(largest, abs(step) * gram[i, i])
        if largest < 1e-3 * bound:
            return
