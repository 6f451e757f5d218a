"""The file that `sgg train proposals` writes: the heads' weights, and their layout."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from torch import Tensor

from sgg_perception.errors import ModelError, in_one_line, validation_text
from sgg_perception.models.heads.proposals import Layout
from sgg_perception.models.heads.trained import Heads
from sgg_perception.models.weights import SHIPPED, load_trained, renamed, save_trained

_KIND = "proposals"
_VERSION_1_NAMES = {
    "^from_fine": "laterals.0",
    "^from_middle": "laterals.1",
    "^from_encoded": "laterals.2",
}


def shipped_heads(quality: str) -> Path:
    return SHIPPED / f"heads-{quality}.safetensors"


def save_heads(path: Path, layout: Layout, tensors: Mapping[str, Tensor]) -> None:
    halved = {name: tensor.detach().half().cpu() for name, tensor in tensors.items()}
    save_trained(path, _KIND, halved, json.dumps(layout._asdict()))


def load_heads(path: Path) -> Heads:
    tensors, description = load_trained(path, _KIND)
    try:
        heads = Heads(_layout(path, description))
        heads.load_state_dict({renamed(k, _VERSION_1_NAMES): v for k, v in tensors.items()})
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"{path} is damaged: {in_one_line(error)}") from error
    return heads.eval().requires_grad_(False)


def _layout(path: Path, description: str) -> Layout:
    try:
        return TypeAdapter(Layout).validate_json(description) if description else Layout()
    except ValidationError as error:
        raise ModelError(f"{path} is damaged: {validation_text(error)}") from error
