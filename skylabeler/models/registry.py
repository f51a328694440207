"""The models by name. Each is imported on first use, so torch and xgboost cost no start-up."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from skylabeler.errors import SkyLabelerError
from skylabeler.labels.classes import CELLS, TASKS
from skylabeler.models.protocol import Model


@dataclass(frozen=True)
class ModelSpec:
    title: str
    implementation: str  # "module:Class" within this package
    options: dict[str, Any] = field(default_factory=dict)
    backbones: tuple[str, ...] = ()  # none: the model reads the named cell features
    robust: bool = True  # leave out of a picture what is not sky, before it is embedded
    stored: bool = True  # False: only evaluated

    @property
    def tasks(self) -> tuple[str, ...]:
        return TASKS if self.backbones else (CELLS,)

    @property
    def model_class(self) -> Any:
        return resolve_name(f"{__package__}.{self.implementation}")

    def create(self, **options: Any) -> Model:
        return self.model_class(**self.options | options)


MODELS: dict[str, ModelSpec] = {
    "stars": ModelSpec("Star rule", "stars:StarRule"),
}


def model_spec(name: str) -> ModelSpec:
    if name not in MODELS:
        raise SkyLabelerError(f"There is no model '{name}'; choose one of {', '.join(MODELS)}.")
    return MODELS[name]
