"""Where one frame's votes stand."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from skylabeler.labels.merge import Label, merge
from skylabeler.labels.regrid import regrid
from skylabeler.labels.votes import FLAG, RULING, VOTE, WHOLE_FRAME, Ballot, Vote, name_key


@dataclass(frozen=True)
class Tally:
    votes: dict[str, dict[int, Vote]] = field(default_factory=dict)  # by name key, then by cell
    rulings: dict[int, Vote] = field(default_factory=dict)
    flags: dict[int, Vote] = field(default_factory=dict)
    review: dict[str, set[int]] = field(default_factory=dict)  # sent back by a new calibration

    @property
    def flag(self) -> str | None:
        """Why the frame is unusable, if it is."""
        return self.flags[WHOLE_FRAME].label if self.flags else None

    def votes_of(self, annotator: str) -> dict[int, str]:
        return {cell: vote.label for cell, vote in self.standing(VOTE, annotator).items()}

    def standing(self, kind: str, annotator: str) -> dict[int, Vote]:
        """The answers that a new ballot of this kind and by this person would replace."""
        if kind == VOTE:
            return self.votes.get(name_key(annotator), {})
        return self.rulings if kind == RULING else self.flags

    @cached_property
    def labels(self) -> dict[int, Label]:
        """The merge, for each cell with a vote or a ruling."""
        voters = self.votes.values()
        return {
            cell: merge([votes[cell] for votes in voters if cell in votes], self.rulings.get(cell))
            for cell in sorted(set(self.rulings).union(*voters))
        }


def seat(ballot: Ballot) -> tuple[str, str]:
    """Ballots of one seat replace each other. Rulings and flags have one seat for everyone."""
    return ballot.kind, name_key(ballot.annotator) if ballot.kind == VOTE else ""


def tally(ballots: Iterable[Ballot], calibration: str = "") -> Tally:
    """The standing answers on the cells of `calibration`, whatever order the ballots came in."""
    sheets: dict[tuple[str, str], _Sheet] = defaultdict(_Sheet)
    for ballot in sorted(ballots, key=lambda ballot: (ballot.order, ballot.id)):
        sheets[seat(ballot)].enter(ballot)
    for sheet in sheets.values():
        sheet.move_to(calibration)
    voters = {name: sheet for (kind, name), sheet in sheets.items() if kind == VOTE}
    return Tally(
        votes={name: sheet.answers for name, sheet in voters.items() if sheet.answers},
        rulings=sheets[RULING, ""].answers,
        flags=sheets[FLAG, ""].answers,
        review={name: sheet.review for name, sheet in voters.items() if sheet.review},
    )


class _Sheet:
    """The running answers of one seat."""

    def __init__(self) -> None:
        self.answers: dict[int, Vote] = {}
        self.review: set[int] = set()
        self.calibration = ""

    def enter(self, ballot: Ballot) -> None:
        self.move_to(ballot.calibration)
        self.review -= ballot.answers.keys()
        votes = {
            label: Vote(label, ballot.annotator, ballot.origin, ballot.order, ballot.cast_utc)
            for label in set(ballot.answers.values())
            if label
        }
        for cell, label in ballot.answers.items():
            if label:
                self.answers[cell] = votes[label]
            else:
                self.answers.pop(cell, None)

    def move_to(self, calibration: str) -> None:
        if calibration and self.calibration and calibration != self.calibration:
            whole = self.answers.pop(WHOLE_FRAME, None)
            self.answers, unsure = regrid(self.answers, self.calibration, calibration)
            self.review = (self.review | unsure) - self.answers.keys()
            if whole:
                self.answers[WHOLE_FRAME] = whole
        self.calibration = calibration or self.calibration
