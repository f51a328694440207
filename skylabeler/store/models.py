"""Fitted models on disk: one folder per version, published by an atomic rename."""

import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec

from skylabeler.errors import SkyLabelerError
from skylabeler.models.protocol import Model, StorableModel
from skylabeler.models.registry import MODELS, model_spec
from skylabeler.store.files import sync, write_atomically

VERSIONS_KEPT = 30
_CARD, _FRAMES, _FIT, _DEFAULT = "card.json", "frames.json", "fit", "default.json"


class Card(msgspec.Struct, frozen=True):
    """What stands beside a fitted model."""

    task: str
    name: str
    version: int = 0
    created_utc: str = ""
    classes: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    backbones: tuple[str, ...] = ()
    nights: tuple[str, ...] = ()
    samples: int = 0
    revision: int = 0  # of the votes that it was trained on
    seed: int = 0
    options: dict[str, Any] = {}
    summary: dict[str, Any] = {}
    scores: dict[str, Any] = {}  # a Validation
    verdict: str = ""


class ModelShelf:
    def __init__(self, folder: Path) -> None:
        self._root = folder

    def folder(self, card: Card) -> Path:
        """Where the model's own files are."""
        return self._version_folder(card) / _FIT

    def cards(self, task: str, name: str | None = None) -> list[Card]:
        """Newest first."""
        names = [name] if name else MODELS
        found = (self.card(task, each, v) for each in names for v in self._versions(task, each))
        return sorted(filter(None, found), key=lambda card: card.created_utc, reverse=True)

    def card(self, task: str, name: str, version: int) -> Card | None:
        """None for a version that is gone or damaged."""
        with suppress(OSError, msgspec.DecodeError):
            content = (self._root / task / name / str(version) / _CARD).read_bytes()
            card = msgspec.json.decode(content, type=Card)
            return msgspec.structs.replace(card, task=task, name=name, version=version)
        return None

    def newest(self, task: str, name: str) -> Card | None:
        cards = (self.card(task, name, version) for version in self._versions(task, name))
        return next(filter(None, cards), None)

    def default(self, task: str) -> Card | None:
        with suppress(OSError, msgspec.DecodeError):
            content = (self._root / task / _DEFAULT).read_bytes()
            name, version = msgspec.json.decode(content, type=tuple[str, int])
            return self.card(task, name, version) if name in MODELS else None
        return None

    def set_default(self, card: Card) -> None:
        content = msgspec.json.encode((card.name, card.version))
        write_atomically(self._root / card.task / _DEFAULT, content)

    def trained_frames(self, card: Card) -> frozenset[str]:
        return _frame_ids(self._version_folder(card) / _FRAMES, card.created_utc)

    def load(self, card: Card) -> Model:
        return _load(card.name, self.folder(card), card.created_utc)

    def publish(
        self, card: Card, frame_ids: Collection[str], save: Callable[[Path], object]
    ) -> Card:
        """Store a model as the newest version of its name. `save` fills an empty folder."""
        draft = self._root / card.task / card.name / f".{token_hex(4)}.part"
        try:
            (draft / _FIT).mkdir(parents=True)
            save(draft / _FIT)
            (draft / _FRAMES).write_bytes(msgspec.json.encode(sorted(frame_ids)))
            for file in filter(Path.is_file, draft.rglob("*")):
                sync(file)
            card = self._as_newest(card, draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        self._prune(card.task, card.name)
        return card

    def _as_newest(self, card: Card, draft: Path) -> Card:
        """Give the draft the next version, or a later one if another window takes that first."""
        while True:
            version = max(self._versions(card.task, card.name), default=0) + 1
            now = datetime.now(UTC).isoformat(timespec="microseconds")
            card = msgspec.structs.replace(card, version=version, created_utc=now)
            content = msgspec.json.encode(card, enc_hook=lambda array: array.tolist())
            write_atomically(draft / _CARD, msgspec.json.format(content))
            try:
                draft.rename(self._version_folder(card))
            except OSError:
                if version not in self._versions(card.task, card.name):
                    raise
            else:
                return card

    def _version_folder(self, card: Card) -> Path:
        return self._root / card.task / card.name / str(card.version)

    def _versions(self, task: str, name: str) -> list[int]:
        folders = (self._root / task / name).glob("[0-9]*")
        return sorted((int(each.name) for each in folders if each.name.isdecimal()), reverse=True)

    def _prune(self, task: str, name: str) -> None:
        default = self.default(task)
        for version in self._versions(task, name)[VERSIONS_KEPT:]:
            if not default or (default.name, default.version) != (name, version):
                shutil.rmtree(self._root / task / name / str(version), ignore_errors=True)


# The time of creation is in these caches' keys because a project can be made anew in one place.
@lru_cache(maxsize=2 * VERSIONS_KEPT)
def _frame_ids(path: Path, created_utc: str) -> frozenset[str]:
    return msgspec.json.decode(path.read_bytes(), type=frozenset[str])


@lru_cache(maxsize=4)
def _load(name: str, folder: Path, created_utc: str) -> Model:
    kind: type[StorableModel] = model_spec(name).model_class
    try:
        return kind.load(folder)
    except Exception as error:  # each model's library has errors of its own
        raise SkyLabelerError(f"The model in {folder} is damaged; train {name} again.") from error
