"""From the `model` setting to a model."""

from pkgutil import resolve_name

from sgg_perception.config import Config
from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import ModelError
from sgg_perception.models.hub import DETR
from sgg_perception.models.protocol import SceneModel


def appearance_space(settings: ModelSettings) -> str:
    """Names the model's appearance vectors. Those of another name mean nothing to it."""
    if (
        settings.model != "detr"
        or (digest := DETR.digest(settings.detector_weights)) == DETR.sha256
    ):
        return settings.model
    return f"detr-{digest[:12]}"


def load_model(config: Config) -> SceneModel:
    kind, _, name = config.model.partition(":")
    if config.model == "detr":
        from sgg_perception.models.default import DetrModel

        return DetrModel(config.only(ModelSettings))
    if kind == "hf":
        from sgg_perception.models.adapters.huggingface import HuggingFaceModel

        return HuggingFaceModel(name, config.only(ModelSettings))
    if kind == "saved":
        from sgg_perception.models.adapters.saved import SavedModel

        return SavedModel(name, config.only(ModelSettings))
    try:
        build = resolve_name(config.model)
    except (ImportError, AttributeError, ValueError) as error:
        raise ModelError(
            f"model {config.model!r} is not detr, hf:NAME, saved:FOLDER or a class that "
            f"imports from PYTHONPATH: {error}"
        ) from error
    model = build(config) if callable(build) else None
    if not (callable(model) and hasattr(model, "classes") and hasattr(model, "predicates")):
        raise ModelError(f"model {config.model!r} needs `classes`, `predicates` and `__call__`")
    found: SceneModel = model
    return found
