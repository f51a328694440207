"""What there is to vote on in a frame, and how far a person has got."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from skylabeler.camera.geometry import Geometry
from skylabeler.labels.classes import CELLS
from skylabeler.labels.votes import VOTE, WHOLE_FRAME, name_key
from skylabeler.store.records import FrameRecord

if TYPE_CHECKING:
    from skylabeler.gui.state.session import Session


def open_cells(session: "Session", record: FrameRecord) -> list[int]:
    if session.task != CELLS:
        return [WHOLE_FRAME]
    return _cells_where(session.project.geometry_for(record), blocked=False)


def blocked_cells(session: "Session", record: FrameRecord) -> list[int]:
    if session.task != CELLS:
        return []
    return _cells_where(session.project.geometry_for(record), blocked=True)


def settled_cells(session: "Session", record: FrameRecord, annotator: str) -> set[int]:
    """Those with the person's vote and, if that is me, those that I am not sure of."""
    voted = set(session.project.tally(record.id).standing(VOTE, annotator))
    is_me = name_key(annotator) == name_key(session.annotator)
    return voted | session.unsure.on(record.id) if is_me else voted


def cells_left(session: "Session", record: FrameRecord) -> set[int]:
    """What I have still to answer. An unusable frame asks for nothing."""
    if session.project.tally(record.id).flag:
        return set()
    return set(open_cells(session, record)) - settled_cells(session, record, session.annotator)


def share_settled(session: "Session", record: FrameRecord, annotator: str) -> float:
    settled = settled_cells(session, record, annotator)
    cells = open_cells(session, record) if settled else []
    return len(settled.intersection(cells)) / len(cells) if cells else 0.0


@lru_cache(maxsize=16)
def _cells_where(geometry: Geometry | None, blocked: bool) -> list[int]:
    return np.flatnonzero(geometry.blocked == blocked).tolist() if geometry else []
