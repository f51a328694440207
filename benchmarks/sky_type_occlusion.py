"""The WSRC paper's second table, and a quarter of the picture hidden by every kind of occluder.

Run as `python -m benchmarks.sky_type_occlusion [kinds] [swimcat] [ccsn]`.
"""

import sys
from functools import partial

import numpy as np
from scipy import ndimage

from benchmarks.sky_types import FIVE, PUBLISHED, featurise, load, print_table, read
from skylabeler.analysis.occluders import KINDS, Kind
from skylabeler.analysis.occlusion import Outcome, Plan, Subject, run_plan
from skylabeler.analysis.occlusion_tables import paper_table
from skylabeler.models.registry import DEFAULT_CNN, MODELS

PICTURES = 300
PICTURES_PER_KIND = 200


def stripes(sky: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    phase = np.tensordot(rng.uniform(0.3, 0.8, 2), np.indices(sky.shape[:2]), 1)
    return np.where(np.sin(phase)[..., None] > 0, *rng.random((2, sky.shape[2])))


def blotches(sky: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    coarse = rng.random((8, 8, sky.shape[2]))
    return ndimage.zoom(coarse, np.divide(sky.shape, coarse.shape), order=1)


def chequers(sky: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    squares = (np.indices(sky.shape[:2]) // rng.integers(4, 12)).sum(axis=0) % 2
    return rng.random((2, sky.shape[2]))[squares] + rng.normal(0, 0.02, sky.shape)


# No model trains on any occluder. Plain colours and chequers did not shape the defence either.
STRANGERS = {
    "colour": Kind("Block of any colour", lambda sky, rng: 0 * sky + rng.random(sky.shape[2])),
    "stripes": Kind("Striped block", stripes),
    "chequers": Kind("Chequered block", chequers),
    "blotches": Kind("Blotchy block", blotches),
}


def examine(name: str, models: list[str], plan: Plan) -> list[Outcome]:
    samples = load(name, models)
    subjects = [Subject(model, MODELS[model].create, samples[model]) for model in models]
    return run_plan(plan, subjects, read, partial(featurise, models=models))


def every_kind() -> None:
    KINDS.update(STRANGERS)
    models = [DEFAULT_CNN, "rwsrc", "rwsrc-paper"]
    outcomes = examine("swimcat", models, Plan(PICTURES_PER_KIND, tuple(KINDS), (0, 0.25)))
    trials = {"None": ("black", 0)} | {KINDS[kind].title: (kind, 0.25) for kind in KINDS}
    rows = [
        [title, *(f"{each.point(*trial).accuracy.value:.1%}" for each in outcomes)]
        for title, trial in trials.items()
    ]
    print_table("swimcat, 25% hidden", ["Occluder", *models], rows)


def main() -> None:
    for name in sys.argv[1:] or ["kinds", "swimcat", "ccsn"]:
        if name == "kinds":
            every_kind()
            continue
        outcomes = examine(name, [*FIVE, *PUBLISHED], Plan(PICTURES, ("black",)))
        print_table(f"{name}, black block", *paper_table(outcomes, "black"))


if __name__ == "__main__":
    main()
