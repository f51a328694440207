"""Where labels and out-of-fold answers differ, and which of the two is likelier to be wrong."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skylabeler.analysis.held_out import HeldOut
from skylabeler.labels.tally import Tally

_ODDS_PER_VOTE = 8.0  # of a vote naming the true class rather than one given other
_LEAST_PROBABILITY = 0.005


@dataclass(frozen=True)
class Suspect:
    """The cells of one frame that share a label, a different answer and a likely culprit."""

    frame_id: str
    cells: tuple[int, ...]
    label: str
    answer: str
    confidence: float  # the model's, in the surest of the cells
    label_doubt: float  # the chance that the label is the wrong one, in the likeliest

    @property
    def label_mistake(self) -> bool:
        return self.label_doubt > 0.5


def find_suspects(held_out: HeldOut, tally_of: Callable[[str], Tally]) -> list[Suspect]:
    """Probable label mistakes, likeliest first, then the model's errors, most confident first."""
    groups = defaultdict(list)
    for row in np.flatnonzero(~held_out.right & (held_out.answers >= 0)):
        one = _suspect(held_out, int(row), tally_of)
        groups[one.frame_id, one.label, one.answer, one.label_mistake].append(one)
    return sorted(map(_together, groups.values()), key=_rank, reverse=True)


def _suspect(held_out: HeldOut, row: int, tally_of: Callable[[str], Tally]) -> Suspect:
    frame_id, cell = held_out.keys[row]
    pair = [held_out.samples.labels[row], held_out.answers[row]]
    label, answer = (held_out.samples.classes[index] for index in pair)
    for_label, for_answer = held_out.probabilities[row, pair].clip(_LEAST_PROBABILITY).tolist()
    tally = tally_of(frame_id)
    said = [votes[cell].label for votes in tally.votes.values() if cell in votes]
    odds = for_answer / for_label / _ODDS_PER_VOTE ** (said.count(label) - said.count(answer))
    label_doubt = 0.0 if cell in tally.rulings else odds / (1 + odds)
    return Suspect(frame_id, (cell,), label, answer, for_answer, label_doubt)


def _together(group: list[Suspect]) -> Suspect:
    return Suspect(
        group[0].frame_id,
        tuple(cell for one in group for cell in one.cells),
        group[0].label,
        group[0].answer,
        confidence=max(one.confidence for one in group),
        label_doubt=max(one.label_doubt for one in group),
    )


def _rank(suspect: Suspect) -> tuple[bool, float, int]:
    strength = suspect.label_doubt if suspect.label_mistake else suspect.confidence
    return suspect.label_mistake, round(strength, 2), len(suspect.cells)
