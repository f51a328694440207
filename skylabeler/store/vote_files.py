"""The vote file: one row per cell and annotator."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TextIO, cast
from zlib import crc32

from skylabeler.camera.grid import CELL_COUNT
from skylabeler.labels import regrid
from skylabeler.labels.classes import CELL_CLASSES
from skylabeler.labels.tally import seat
from skylabeler.labels.votes import (
    FLAG,
    IMPORTED,
    KINDS,
    ORIGINS,
    VOTE,
    WHOLE_FRAME,
    Ballot,
    clean_name,
    name_key,
)
from skylabeler.store.tables import BadRow, read_table, write_table

PLAIN_COLUMNS = ("file", "cell", "annotator", "label")
COLUMNS = (
    *PLAIN_COLUMNS,
    "kind",
    "frame_id",
    "vote_id",
    "order",
    "origin",
    "calibration",
    "cast_utc",
)
MAX_ORDER = 10**11

_IN_THOUSANDS = re.compile(r"\d{1,3}([,.\s'’])\d{3}(?:\1\d{3})+")  # 1,234 alone would be ambiguous


class VoteRow(NamedTuple):
    line: int
    file: str
    cell: int
    annotator: str
    label: str | None
    kind: str
    frame_id: str
    origin: str
    calibration: str
    ballot_id: str  # empty for a vote that is cast by importing it
    order: int
    cast_utc: str
    edited: bool  # since its export


def write_votes(stream: TextIO, frames: Iterable[tuple[str, Sequence[Ballot]]]) -> None:
    """For each frame's name and ballots, write the latest answers, withdrawn ones included."""
    write_table(stream, COLUMNS, (row for frame in frames for row in _rows(*frame)))


def _rows(name: str, ballots: Sequence[Ballot]) -> Iterator[tuple[object, ...]]:
    latest = {
        (cell, seat(ballot), ballot.calibration): ballot
        for ballot in sorted(ballots, key=lambda ballot: (ballot.order, ballot.id))
        for cell in ballot.answers
    }
    for (cell, _, _), ballot in sorted(latest.items(), key=lambda item: item[0][:2]):
        shown = "" if cell == WHOLE_FRAME else cell
        seal = _seal(ballot.annotator, ballot.kind, ballot.answers[cell] or "")
        yield (
            *(name, shown, ballot.annotator, ballot.answers[cell], ballot.kind, ballot.frame_id),
            *(f"{_vote_id(ballot.id, cell)}-{seal}", ballot.order, ballot.origin),
            *(ballot.calibration, ballot.cast_utc),
        )


def _vote_id(ballot_id: str, cell: int) -> str:
    return ballot_id if cell == WHOLE_FRAME else f"{ballot_id}.{cell}"


@lru_cache(maxsize=1024)
def _seal(annotator: str, kind: str, label: str) -> str:
    """Ends a vote's id, so that a workstation that never saw the vote can tell an edit."""
    return f"{crc32(name_key(f'{annotator} {kind} {label}').encode()):08x}"


def read_votes(path: Path, sky_types: Sequence[str]) -> Iterator[VoteRow]:
    spellings = {name_key(name): name for name in sky_types}
    for line, fields in read_table(path, PLAIN_COLUMNS):
        try:
            yield _parse(line, fields, spellings)
        except ValueError as error:
            raise BadRow(path, line, str(error)) from error


def _parse(line: int, fields: Mapping[str, str], sky_types: Mapping[str, str]) -> VoteRow:
    cell = _whole_number(fields, "cell", CELL_COUNT - 1) if fields["cell"] else WHOLE_FRAME
    vote_id, _, seal = fields.get("vote_id", "").lower().partition("-")
    frame_id = fields.get("frame_id", "").lower()
    ballot_id = vote_id.partition(".")[0]
    # An exported row that was copied to another cell is a new vote.
    exported = bool(ballot_id and frame_id) and vote_id == _vote_id(ballot_id, cell)
    for column, needed in (("file", not frame_id), ("annotator", True), ("label", not exported)):
        if needed and not fields[column]:
            raise ValueError(f"the {column} is missing")
    kind = _choice(fields.get("kind") or VOTE, "kind", KINDS)
    return VoteRow(
        line=line,
        file=fields["file"],
        cell=cell,
        annotator=clean_name(fields["annotator"]),
        label=_label(fields["label"], cell, kind, sky_types),
        kind=kind,
        frame_id=frame_id,
        origin=_choice(fields.get("origin") or IMPORTED, "origin", ORIGINS)
        if exported
        else IMPORTED,
        calibration=_calibration(fields.get("calibration", "")),
        ballot_id=ballot_id if exported else "",
        order=_whole_number(fields, "order", MAX_ORDER) if exported else 0,
        cast_utc=fields.get("cast_utc", ""),
        edited=exported and seal != _seal(fields["annotator"], kind, fields["label"]),
    )


def _label(text: str, cell: int, kind: str, sky_types: Mapping[str, str]) -> str | None:
    if kind == FLAG and cell != WHOLE_FRAME:
        raise ValueError("a flag is for a whole frame, so its cell must be empty")
    if not text or kind == FLAG:
        return text or None
    if cell != WHOLE_FRAME:
        return _choice(text, "label", CELL_CLASSES)
    if name_key(text) not in sky_types:
        raise ValueError(
            f"the cell is empty, and '{text}' is not a sky type ({', '.join(sky_types.values())})"
        )
    return sky_types[name_key(text)]


def _choice(text: str, column: str, choices: Sequence[str]) -> str:
    if text.lower() not in choices:
        raise ValueError(f"the {column} '{text}' is not one of {', '.join(choices)}")
    return choices[choices.index(text.lower())]


def _whole_number(fields: Mapping[str, str], column: str, highest: int) -> int:
    text = fields.get(column, "")
    grouped = _IN_THOUSANDS.fullmatch(text)
    plain = text.replace(grouped[1], "") if grouped else text.replace(",", ".")
    with suppress(ArithmeticError):
        number = Decimal(plain)
        if 0 <= number <= highest and number == int(number):
            if cast(int, number.as_tuple().exponent) > 0:  # 1.98905E+08
                raise ValueError(f"the {column} '{text}' has lost digits; save it in full")
            return int(number)
    raise ValueError(f"the {column} '{text}' is not a whole number from 0 to {highest}")


def _calibration(text: str) -> str:
    try:
        return regrid.describe(regrid.parse(text.lower())) if text else ""
    except ValueError:
        raise ValueError(f"the calibration '{text}' has been altered; export again") from None
