import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from skylabeler.labels.agreement import ALL, NO_VOTE, agreement, agreement_by_origin
from skylabeler.labels.classes import CELL_CLASSES
from skylabeler.labels.votes import ACCEPTED, BLIND, Vote


@pytest.mark.parametrize("annotators", [2, 3, 5])
def test_the_scores_are_those_of_the_libraries(annotators):
    rng = np.random.default_rng(annotators)
    shape = (300, annotators)
    table = np.where(
        rng.random(shape) < 0.7, rng.integers(3, size=(300, 1)), rng.integers(3, size=shape)
    )
    table[rng.random(shape) < 0.2] = NO_VOTE
    table = table[(table != NO_VOTE).sum(axis=1) > 1]
    result = agreement(table, "ABCDE"[:annotators], 3)
    with_gaps = np.where(table == NO_VOTE, np.nan, table).T
    assert result.alpha == pytest.approx(
        krippendorff.alpha(with_gaps, level_of_measurement="nominal")
    )
    first, second = table[(table[:, :2] != NO_VOTE).all(axis=1), :2].T
    assert result.pairs[0].kappa == pytest.approx(cohen_kappa_score(first, second))
    np.testing.assert_array_equal(result.pairs[0].counts, confusion_matrix(first, second))


def test_blind_votes_are_reported_apart_from_accepted_ones():
    def cell(*votes):
        return {
            name: Vote(label, name, origin, 0, "")
            for name, (label, origin) in zip("ab", votes, strict=False)
        }

    units = [
        cell(("clear", BLIND), ("covered", BLIND)),
        cell(("clear", BLIND), ("clear", ACCEPTED)),
        cell(("moon", BLIND)),
    ]
    results = agreement_by_origin(units, {"a": "Ana", "b": "Ben"}, CELL_CLASSES)
    summary = {origin: (each.n, each.unanimous) for origin, each in results.items()}
    assert summary == {ALL: (2, 0.5), BLIND: (1, 0), ACCEPTED: (1, 1)}
    assert results[ACCEPTED].alpha is None
    assert results[ACCEPTED].pairs[0].kappa is None
    assert agreement_by_origin([], {}, CELL_CLASSES) == {}
