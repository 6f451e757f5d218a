"""Reading and writing the files of weights that we train."""

import re
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from sgg_perception.errors import ModelError
from sgg_perception.models.heads.proposals import Layout, ProposalHead

SHIPPED = Path(__file__).parents[1] / "weights"
FORMAT_VERSION = 1

_HEAD_RENAMES = {
    "from_fine": "laterals.0",
    "from_middle": "laterals.1",
    "from_encoded": "laterals.2",
}


def load_head(path: str = "") -> ProposalHead:
    file = Path(path).expanduser() if path else SHIPPED / "proposals.safetensors"
    head = ProposalHead(Layout())
    tensors = load_trained(file, "proposals")
    head.load_state_dict({renamed(name, _HEAD_RENAMES): v for name, v in tensors.items()})
    return head.eval().requires_grad_(False)


def save_trained(path: Path, kind: str, tensors: Mapping[str, Tensor]) -> None:
    contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
    path.write_bytes(save(contiguous, {"kind": kind, "version": str(FORMAT_VERSION)}))


def load_trained(path: Path, kind: str) -> dict[str, Tensor]:
    tensors, metadata = read_tensors(path)
    if metadata.get("kind") != kind:
        raise ModelError(f"{path} is not a file from `sgg train {kind}`")
    if metadata.get("version") != str(FORMAT_VERSION):
        raise ModelError(
            f"{path} has format version {metadata.get('version')}, "
            f"and this release reads version {FORMAT_VERSION}"
        )
    return {name: tensor.float() for name, tensor in tensors.items()}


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
