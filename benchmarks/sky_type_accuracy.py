"""The WSRC paper's first table: accuracy without occlusion, three folds by group.

Run as `python -m benchmarks.sky_type_accuracy [swimcat] [ccsn]`.
"""

import sys
from functools import partial
from itertools import product

import numpy as np

from benchmarks.sky_types import FIVE, PUBLISHED, load, print_table
from skylabeler.analysis.held_out import held_out
from skylabeler.models.protocol import Samples
from skylabeler.models.registry import DEFAULT_CNN, MODELS
from skylabeler.scoring.confidence import calibration_error

NAMES = [DEFAULT_CNN, "dwsrc", *FIVE, *PUBLISHED]
SETTINGS = [{"sharpness": s, "ridge": r} for s, r in product((1.0, 2.0), (0.1, 0.3, 1.0))]


class ChosenInside:
    """The default model, with the settings that do best on folds of its own training rows."""

    def fit(self, samples: Samples, progress=None):
        makers = [partial(MODELS[DEFAULT_CNN].create, **options) for options in SETTINGS]
        best = np.argmax([held_out(make, samples).right.mean() for make in makers])
        return makers[best]().fit(samples)


def scores(make_model, samples: Samples) -> list[str]:
    answers = held_out(make_model, samples)
    error = calibration_error(answers.probabilities, answers.samples.labels)
    return [str(answers.accuracy), f"{error:.3f}"]


def main() -> None:
    for name in sys.argv[1:] or ["swimcat", "ccsn"]:
        samples = load(name, NAMES)
        rows = [[f"{DEFAULT_CNN}, inner folds", *scores(ChosenInside, samples[DEFAULT_CNN])]]
        rows += [[model, *scores(MODELS[model].create, samples[model])] for model in NAMES]
        print_table(name, ["Model", "Accuracy (95%)", "Calibration error"], rows)


if __name__ == "__main__":
    main()
