"""How long work reports on itself, and so how it is cancelled."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int, /, **curves: float) -> None:
        """Report a step; `curves` are values for a live plot. May raise `Cancelled`."""


def quiet(stage: str, done: int, total: int, /, **curves: float) -> None:
    """The progress callback that shows nothing."""
