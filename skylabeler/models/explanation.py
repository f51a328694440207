"""Why a model on CNN embeddings gave its answer."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from skylabeler.models.protocol import Inputs


@dataclass(frozen=True)
class Atom:
    """A training picture, and its coefficient in the code of the picture in question."""

    frame_id: str
    cell: int  # -1 for a whole frame
    label: str
    coefficient: float


@dataclass(frozen=True)
class Explanation:
    residuals: dict[str, float]  # of each class that the model has seen; the smallest wins
    atoms: tuple[Atom, ...]  # the strongest first


@runtime_checkable
class Explainer(Protocol):
    def explain(self, inputs: Inputs) -> list[Explanation | None]: ...
