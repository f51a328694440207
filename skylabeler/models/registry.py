"""The models by name. Each is imported on first use, so torch and xgboost cost no start-up."""

from dataclasses import dataclass, field, replace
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


DEFAULT_CNN = "dcnn"

MODELS: dict[str, ModelSpec] = {
    "stars": ModelSpec("Star rule", "stars:StarRule"),
    "xgboost": ModelSpec("PSO+XGBoost", "trees:AnchoredTrees"),
    "xgboost-paper": ModelSpec("PSO+XGBoost, as published", "trees:PaperTrees"),
    "svm": ModelSpec("SVM", "baselines:Baseline", {"method": "svm"}, stored=False),
    "knn": ModelSpec("KNN", "baselines:Baseline", {"method": "knn"}, stored=False),
    "rf": ModelSpec("Random forest", "baselines:Baseline", {"method": "rf"}, stored=False),
    "lightgbm": ModelSpec("LightGBM", "baselines:Baseline", {"method": "lightgbm"}, stored=False),
    "icnn": ModelSpec("Inception-v3", "heads:SoftmaxHead", {}, ("inception3",)),
    "rcnn": ModelSpec("ResNet-50", "heads:SoftmaxHead", {}, ("resnet50",)),
    "dcnn": ModelSpec("DINOv2 + kernel head", "heads:KernelHead", {}, ("dinov2",)),
    "iwsrc": ModelSpec("Inception-v3 + WSRC", "wsrc:SparseCoder", {}, ("inception3",)),
    "rwsrc": ModelSpec("ResNet-50 + WSRC", "wsrc:SparseCoder", {}, ("resnet50",)),
    "riwsrc": ModelSpec(
        "Both CNNs + WSRC", "wsrc:SparseCoder", {"project": True}, ("resnet50", "inception3")
    ),
    "dwsrc": ModelSpec("DINOv2 + WSRC", "wsrc:SparseCoder", {}, ("dinov2",)),
}


def _as_published(spec: ModelSpec, **options: Any) -> ModelSpec:
    """On the network's own features, with nothing left out of the picture."""
    options |= spec.options | {"standardise": False}
    return replace(spec, title=f"{spec.title}, as published", options=options, robust=False)


MODELS |= {f"{name}-paper": _as_published(MODELS[name], ridge=0.01) for name in ("icnn", "rcnn")}
MODELS |= {
    f"{name}-paper": _as_published(MODELS[name], penalty=0.01)
    for name in ("iwsrc", "rwsrc", "riwsrc")
}


def model_spec(name: str) -> ModelSpec:
    if name not in MODELS:
        raise SkyLabelerError(f"There is no model '{name}'; choose one of {', '.join(MODELS)}.")
    return MODELS[name]
