import numpy as np
import pytest
from sklearn.linear_model import Lasso

from skylabeler.models.dictionary import balanced_rows, select_features
from skylabeler.models.protocol import Inputs, Samples
from skylabeler.models.registry import MODELS
from skylabeler.models.sparse import encode
from skylabeler.scoring.confidence import calibration_error


def clusters(rows, noise, seed, width=64):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % 3
    centres = np.random.default_rng(0).normal(size=(3, width))
    values = (centres[labels] + rng.normal(0, noise, (rows, width))).astype(np.float32)
    names = np.arange(rows).astype(str)
    return Samples(Inputs(values), ("a", "b", "c"), labels, names, names, np.full(rows, -1))


@pytest.mark.parametrize(("penalty", "signed"), [(0.05, False), (0.2, True)])
def test_the_solver_reaches_the_lasso_optimum(penalty, signed):
    values = clusters(305, 1, 1, width=128).inputs.values / np.float32(16)
    signals, atoms = values[:5], values[5:]
    codes = encode(signals, atoms, penalty, signed)
    for signal, code, weights in zip(signals, codes.coefficients, codes.weights, strict=True):
        lasso = Lasso(penalty / 2 / len(signal), fit_intercept=False, positive=not signed, tol=1e-6)
        best = lasso.fit(atoms.T.astype(float), signal, sample_weight=weights).coef_
        ours, theirs = (
            weights @ (signal - each @ atoms) ** 2 + penalty * np.abs(each).sum()
            for each in (code, best)
        )
        assert ours == pytest.approx(theirs, rel=0.002)


def test_corrupted_features_lose_their_weight():
    atoms = clusters(60, 1, 2, width=256).inputs.values / np.float32(22)
    signal = atoms[:1].copy()
    signal[0, :25] += 1
    codes = encode(signal, atoms, 0.05, signed=True)
    assert codes.weights[0, :25].max() < 0.01
    assert codes.coefficients[0].argmax() == 0


def test_the_projections_keep_steady_features_that_tell_classes_apart():
    labels = np.arange(400) % 2
    noise, gap = np.array([(9, 1, 1, 1), (20, 0, 3, 2)])
    values = np.random.default_rng(0).normal(size=(400, 4)) * noise + labels[:, None] * gap
    assert select_features(values, labels).tolist() == [2, 3]


def test_a_bounded_dictionary_keeps_rare_classes_and_every_night():
    labels = np.repeat([0, 1, 2], [900, 500, 20])
    nights = np.where(np.arange(len(labels)) < 10, "short", "long")
    rows = balanced_rows(labels, nights, 220)
    assert np.bincount(labels[rows]).tolist() == [100, 100, 20]
    assert (nights[rows] == "short").sum() == 10


@pytest.mark.parametrize("name", ["rcnn", "dcnn", "rwsrc"])
def test_confidence_is_calibrated_and_the_explanation_agrees_with_it(name):
    known, fresh = clusters(240, 4, 3), clusters(400, 4, 4)
    model = MODELS[name].create().fit(known)
    probabilities = model.predict_proba(fresh.inputs)
    assert calibration_error(probabilities, fresh.labels) < 0.1
    surest = probabilities.max(axis=1).argmax()
    asked = Inputs(np.stack([fresh.inputs.values[surest], np.full(64, np.nan, np.float32)]))
    explanation, nothing = model.explain(asked)
    answer = known.classes[probabilities[surest].argmax()]
    assert nothing is None
    assert min(explanation.residuals, key=explanation.residuals.get) == answer
    assert answer in [atom.label for atom in explanation.atoms[:3]]
    assert all(known.classes[int(atom.frame_id) % 3] == atom.label for atom in explanation.atoms)
