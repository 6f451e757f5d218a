"""Finding and reading weights: DETR's published checkpoint, and the files that we train."""

import re
from collections.abc import Mapping
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from sgg_perception.errors import ModelError
from sgg_perception.models.backbones.detr import Detr
from sgg_perception.models.backbones.dinov2 import Dinov2, from_published
from sgg_perception.models.backbones.resnet import PIXEL_STD
from sgg_perception.models.heads.proposals import Layout, ProposalHead
from sgg_perception.models.hub import DETR_REPOSITORY, find_checkpoint

SHIPPED = Path(__file__).parents[1] / "weights"
FORMAT_VERSION = 1

_RENAMES = {
    r"^model\.": "",
    r"conv_encoder\.model\.": "",
    r"^backbone\.conv1": "backbone.stem.conv",
    r"downsample\.0": "downsample",
    r"coder\.layers": "coder",
    r"^query_position_embeddings\.weight": "query_positions",
    r"^decoder\.layernorm": "readout.norm",
    r"^class_labels_classifier": "readout.classifier",
    r"^bbox_predictor\.layers": "readout.box_layers",
}
_HEAD_RENAMES = {
    "from_fine": "laterals.0",
    "from_middle": "laterals.1",
    "from_encoded": "laterals.2",
}


def load_detr(folder: str = "") -> Detr:
    """DETR in float32 on the CPU, from `folder` or else from the Hugging Face cache."""
    path = find_checkpoint(folder)
    tensors, _ = _read(path)
    with torch.device("meta"):  # skips the random start, which takes longer than loading
        detr = Detr()
    try:
        state = {
            _renamed(name, _RENAMES): tensor for name, tensor in _fold_batch_norm(tensors).items()
        }
        state["backbone.stem.conv.weight"] /= torch.tensor(PIXEL_STD)[:, None, None]
        detr.load_state_dict(state, assign=True)
    except (KeyError, RuntimeError) as error:
        raise ModelError(
            f"{path} does not hold the weights of {DETR_REPOSITORY}. "
            "For another detector, set model to hf:FOLDER."
        ) from error
    return detr.eval().requires_grad_(False)


def load_dinov2() -> Dinov2:
    return from_published(
        _read(Path(hf_hub_download("facebook/dinov2-small", "model.safetensors")))[0]
    )


def load_head(path: str = "") -> ProposalHead:
    file = Path(path).expanduser() if path else SHIPPED / "proposals.safetensors"
    head = ProposalHead(Layout())
    tensors = load_trained(file, "proposals")
    head.load_state_dict({_renamed(name, _HEAD_RENAMES): v for name, v in tensors.items()})
    return head.eval().requires_grad_(False)


def load_statistics() -> dict[str, Tensor]:
    return load_trained(SHIPPED / "statistics.safetensors", "statistics")


def save_trained(path: Path, kind: str, tensors: Mapping[str, Tensor]) -> None:
    contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
    path.write_bytes(save(contiguous, {"kind": kind, "version": str(FORMAT_VERSION)}))


def load_trained(path: Path, kind: str) -> dict[str, Tensor]:
    tensors, metadata = _read(path)
    if metadata.get("kind") != kind:
        raise ModelError(f"{path} is not a file from `sgg train {kind}`")
    if metadata.get("version") != str(FORMAT_VERSION):
        raise ModelError(
            f"{path} has format version {metadata.get('version')}, "
            f"and this release reads version {FORMAT_VERSION}"
        )
    return {name: tensor.float() for name, tensor in tensors.items()}


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"cannot read {path} as safetensors: {error}") from error


def _fold_batch_norm(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    norms = [name.removesuffix(".running_var") for name in tensors if name.endswith("running_var")]
    for norm in norms:
        conv = norm.replace(".bn", ".conv").replace("downsample.1", "downsample.0")
        weight, bias, mean, variance = (
            tensors.pop(f"{norm}.{part}")
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        tensors.pop(f"{norm}.num_batches_tracked", None)
        gain = weight * (variance + 1e-5).rsqrt()
        tensors[f"{conv}.weight"] = tensors[f"{conv}.weight"] * gain[:, None, None, None]
        tensors[f"{conv}.bias"] = bias - mean * gain
    return tensors


def _renamed(name: str, renames: Mapping[str, str]) -> str:
    for theirs, ours in renames.items():
        name = re.sub(theirs, ours, name)
    return name
