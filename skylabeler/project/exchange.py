"""Vote files in and out. They merge in any order, any number of times, to the same result."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from skylabeler.labels.votes import IMPORTED, WHOLE_FRAME, Ballot, Draft, name_key
from skylabeler.project.core import Project
from skylabeler.project.names import FrameFinder
from skylabeler.project.voting import changing, store, unstamped
from skylabeler.store.ballots import Unstamped
from skylabeler.store.tables import BadRow, open_table, write_table
from skylabeler.store.vote_files import VoteRow, read_votes, write_votes

Destination = TextIO | str | PathLike[str]  # an open text file, or the path of a new one

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Imported:
    new: int
    remarks: list[str]


def import_votes(project: Project, path: str | PathLike[str]) -> int:
    """Take in a whole vote file, or none of it. Returns the number of votes that were new.

    What the user should know is logged as a warning.
    """
    imported = take_vote_file(project, path)
    for remark in imported.remarks:
        log.warning("%s", remark)
    return imported.new


def take_vote_file(project: Project, path: str | PathLike[str]) -> Imported:
    project.refresh()
    path = Path(path).expanduser()
    intake = _Intake(project)
    for row in read_votes(path, project.settings.sky_types):
        try:
            intake.take(row)
        except LookupError as error:
            raise BadRow(path, row.line, str(error)) from error
    new, exchanged = intake.cast_now(), intake.exchanged()
    store(project, new, exchanged)
    ballots: list[Unstamped | Ballot] = [*new, *exchanged]
    waiting = [each for each in ballots if each.frame_id not in project]
    remarks = []
    if waiting:
        remarks.append(
            f"New votes on frames that the project lacks, such as {waiting[0].file}:"
            f" {_count(waiting)}. They are kept, and count once the frames are added."
        )
    if withdrawn := intake.emptied:
        remarks.append(f"Votes withdrawn because their exported label was emptied: {withdrawn}.")
    if misnamed := intake.misnamed:
        remarks.append(
            f"Rows whose file has another name here: {len(misnamed)}, the first on line"
            f" {misnamed[0]}. They went to the frame that their frame_id names."
        )
    return Imported(_count(ballots), remarks)


def _count(ballots: list[Unstamped | Ballot]) -> int:
    return sum(len(each.answers) for each in ballots)


def export_votes(project: Project, stream: Destination) -> None:
    """Every annotator's latest answers, with the removals, rulings and flags."""
    with _opened(stream) as file:
        write_votes(file, sorted(_named_ballots(project), key=lambda named: named[0]))


def export_labels(project: Project, stream: Destination) -> None:
    """The merge, for each cell with a vote."""
    rows = (
        (record.name, "" if cell == WHOLE_FRAME else cell, label.label, label.status)
        for record in project.frames
        for cell, label in project.tally(record.id).labels.items()
    )
    with _opened(stream) as file:
        write_table(file, ("file", "cell", "label", "status"), rows)


def _opened(destination: Destination) -> AbstractContextManager[TextIO]:
    if isinstance(destination, str | PathLike):
        return open_table(Path(destination).expanduser())
    return nullcontext(destination)


def _named_ballots(project: Project) -> Iterator[tuple[str, list[Ballot]]]:
    for frame_id in project.voted_ids:
        ballots = project.ballots(frame_id)
        yield project.frame(frame_id).name if frame_id in project else ballots[-1].file, ballots


class _Intake:
    """Sorts rows into ballots from another workstation and votes that are cast by the import."""

    def __init__(self, project: Project) -> None:
        self.misnamed: list[int] = []  # lines
        self._project = project
        self._finder = FrameFinder(project.frames, project.records.frame_paths())
        self._exported: dict[tuple[Any, ...], dict[int, str | None]] = defaultdict(dict)
        self._plain: dict[tuple[str, str, str], dict[int, str | None]] = defaultdict(dict)
        self._spellings: dict[str, str] = {}
        self._edited: list[Unstamped] = []
        self._known: dict[tuple[str, str], list[Ballot]] = defaultdict(list)
        for frame_id in project.voted_ids:
            for ballot in project.ballots(frame_id):
                self._known[frame_id, ballot.id].append(ballot)

    def take(self, row: VoteRow) -> None:
        if row.file and row.frame_id in self._project:
            self._compare_file_with_id(row)
        if not row.ballot_id:
            self._take_plain(row)
        elif any(_says(each, row) for each in self._known.get((row.frame_id, row.ballot_id), ())):
            return
        elif row.edited:
            self._take_edited(row)
        else:
            self._take_exported(row)

    @property
    def emptied(self) -> int:
        return sum(None in ballot.answers.values() for ballot in self._edited)

    def exchanged(self) -> list[Ballot]:
        return [Ballot._make((*header, answers)) for header, answers in self._exported.items()]

    def cast_now(self) -> list[Unstamped]:
        drafts = [
            Draft(frame_id, annotator, kind, IMPORTED, answers)
            for (frame_id, annotator, kind), answers in self._plain.items()
        ]
        if not self._exported:  # which could change what stands
            drafts = [changing(self._project, draft) for draft in drafts]
        return [unstamped(self._project, each) for each in drafts if each.answers] + self._edited

    def _compare_file_with_id(self, row: VoteRow) -> None:
        """They differ if the file was edited in the row, or renamed on another workstation."""
        meant = self._finder.may_mean(row.file)
        if not meant:
            self.misnamed.append(row.line)
        elif row.frame_id not in meant:
            raise LookupError(
                f"the file is '{row.file}', but the frame_id is that of"
                f" '{self._project.frame(row.frame_id).name}'; empty the one that is wrong"
            )

    def _take_plain(self, row: VoteRow) -> None:
        known = row.frame_id in self._project
        frame_id = row.frame_id if known else self._finder.find(row.file or row.frame_id).id
        annotator = self._spellings.setdefault(name_key(row.annotator), row.annotator)
        self._plain[frame_id, annotator, row.kind][row.cell] = row.label

    def _take_exported(self, row: VoteRow) -> None:
        header = (
            *(row.order, row.ballot_id, row.cast_utc, row.frame_id, row.file or row.frame_id),
            *(row.annotator, row.kind, row.origin, row.calibration),
        )
        self._exported[header][row.cell] = row.label

    def _take_edited(self, row: VoteRow) -> None:
        """A row changed since its export is a new vote, with an id that lets it count only once."""
        content = f"{row.ballot_id} {row.cell} {row.label} {row.kind} {name_key(row.annotator)}"
        edit_id = f"e{sha256(content.encode()).hexdigest()[:16]}"
        if (row.frame_id, edit_id) not in self._known:
            who = row.frame_id, row.file, row.annotator, row.kind
            answers = {row.cell: row.label}
            self._edited.append(Unstamped(*who, IMPORTED, row.calibration, answers, edit_id))


def _says(ballot: Ballot, row: VoteRow) -> bool:
    same_seat = ballot.kind == row.kind and name_key(ballot.annotator) == name_key(row.annotator)
    return same_seat and ballot.answers.get(row.cell, "") == row.label
