"""Reading and writing the files of weights that we train."""

import re
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from sgg_perception import saving
from sgg_perception.errors import ModelError

SHIPPED = Path(__file__).parents[1] / "weights"
_VERSIONS = {"proposals": 2}
"""The format of each kind of file, where it is past 1."""


def save_trained(path: Path, kind: str, tensors: Mapping[str, Tensor], about: str = "") -> None:
    contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
    metadata = {"kind": kind, "version": str(_VERSIONS.get(kind, 1)), "about": about}
    saving.save(path, save(contiguous, metadata))


def load_trained(path: Path, kind: str) -> tuple[dict[str, Tensor], str]:
    """The tensors in float32, and what was saved about them."""
    tensors, metadata = read_tensors(path)
    if metadata.get("kind") != kind:
        raise ModelError(f"{path} is not a file from `sgg train {kind}`")
    newest = _VERSIONS.get(kind, 1)
    if metadata.get("version") not in [str(number) for number in range(1, newest + 1)]:
        raise ModelError(
            f"{path} has format version {metadata.get('version')}, "
            f"and this release reads up to version {newest}"
        )
    return {name: tensor.float() for name, tensor in tensors.items()}, metadata.get("about", "")


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot read {path} as safetensors: {error}") from error


def renamed(name: str, renames: Mapping[str, str]) -> str:
    for theirs, ours in renames.items():
        name = re.sub(theirs, ours, name)
    return name
