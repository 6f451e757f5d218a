"""From the published checkpoints to our backbones, in float32 on the CPU."""

import torch
from torch import Tensor

from sgg_perception.errors import ModelError
from sgg_perception.models.backbones.detr import Detr
from sgg_perception.models.backbones.dinov2 import Dinov2, from_published
from sgg_perception.models.backbones.resnet import PIXEL_STD
from sgg_perception.models.hub import DETR, DINOV2
from sgg_perception.models.weights import read_tensors, renamed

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


def load_detr(folder: str = "") -> Detr:
    """From `folder` or else from the Hugging Face cache."""
    path = DETR.find(folder)
    tensors, _ = read_tensors(path)
    with torch.device("meta"):  # skips the random start, which takes longer than loading
        detr = Detr()
    try:
        state = {
            renamed(name, _RENAMES): tensor for name, tensor in _fold_batch_norm(tensors).items()
        }
        state["backbone.stem.conv.weight"] /= torch.tensor(PIXEL_STD)[:, None, None]
        detr.load_state_dict(state, assign=True)
    except (KeyError, RuntimeError) as error:
        raise ModelError(
            f"{path} does not hold the weights of {DETR.repository}. "
            "For another detector, set model to hf:FOLDER."
        ) from error
    return detr.eval().requires_grad_(False)


def load_dinov2(folder: str = "") -> Dinov2:
    path = DINOV2.find(folder)
    tensors, _ = read_tensors(path)
    try:
        return from_published(tensors)
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"{path} does not hold the weights of {DINOV2.repository}") from error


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
