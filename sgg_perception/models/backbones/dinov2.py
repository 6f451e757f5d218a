"""DINOv2-S (Oquab et al. 2023): a vision transformer that was trained without classes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.backbones.feature_maps import MAP_SHAPES, Maps
from sgg_perception.models.backbones.resnet import PIXEL_MEAN, PIXEL_STD
from sgg_perception.models.backbones.transformer import Linear, as_map, as_tokens, attend

_WIDTH, _STRIDE = MAP_SHAPES["dinov2.block12"]
_PATCH = 14
_HEADS = 6
_BLOCKS = 12
_TRAINED_GRID = 37


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = (nn.LayerNorm(_WIDTH, eps=1e-6) for _ in range(2))
        self.qkv = Linear(_WIDTH, 3 * _WIDTH, for_attention=True)
        self.projection = Linear(_WIDTH, _WIDTH)
        self.fc1 = Linear(_WIDTH, 4 * _WIDTH)
        self.fc2 = Linear(4 * _WIDTH, _WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        q, k, v = self.qkv(self.norm1(tokens)).split(_WIDTH, -1)
        tokens = tokens + self.projection(attend(q, k, v, _HEADS, _WIDTH // _HEADS))
        result: Tensor = tokens + self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))
        return result


class Dinov2(nn.Module):
    """It shrinks the image to 14 pixels for every 20, so 640 x 480 is seen as 448 x 336."""

    mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, _WIDTH, _PATCH, _PATCH)
        self.class_token = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.positions = nn.Parameter(torch.zeros(1, _TRAINED_GRID**2, _WIDTH))
        self.blocks = nn.ModuleList(Block() for _ in range(_BLOCKS))
        self.norm = nn.LayerNorm(_WIDTH, eps=1e-6)
        mean = torch.tensor(PIXEL_MEAN, device="cpu")
        self.register_buffer("mean", mean[:, None, None], persistent=False)

    def features(self, images: Tensor) -> Maps:
        rows, columns = ((side + _STRIDE // 2) // _STRIDE for side in images.shape[2:])
        size = rows * _PATCH, columns * _PATCH
        pixels = functional.interpolate(images.float(), size, mode="bilinear") - self.mean
        patches = as_tokens(self.patches(pixels.to(self.patches.weight.dtype)))
        patches = patches + self._positions_of(rows, columns)
        tokens = torch.cat([self.class_token.expand(images.shape[0], -1, -1), patches], 1)
        maps = {}
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if (name := f"dinov2.block{number}") in MAP_SHAPES:
                maps[name] = as_map(self.norm(tokens[:, 1:]), rows, columns)
        return maps

    def _positions_of(self, rows: int, columns: int) -> Tensor:
        """The trained grid, stretched bicubically. As two products it is many times faster."""
        identity = torch.eye(_TRAINED_GRID, device=self.positions.device)[None, None]
        down, across = (
            functional.interpolate(identity, (cells, _TRAINED_GRID), mode="bicubic")[0, 0]
            for cells in (rows, columns)
        )
        stretched = down @ self.positions.float().view(_TRAINED_GRID, -1)
        stretched = across @ stretched.view(-1, _TRAINED_GRID, _WIDTH)
        return stretched.view(-1, _WIDTH).to(self.positions.dtype)


def from_published(tensors: dict[str, Tensor]) -> Dinov2:
    """The network of `facebook/dinov2-small`'s checkpoint, with its constant scales folded in."""
    positions = tensors["embeddings.position_embeddings"]
    projection = "embeddings.patch_embeddings.projection"
    state = {
        "patches.weight": tensors[f"{projection}.weight"] / torch.tensor(PIXEL_STD)[:, None, None],
        "patches.bias": tensors[f"{projection}.bias"],
        "class_token": tensors["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:],
    }
    for part in ("weight", "bias"):
        state[f"norm.{part}"] = tensors[f"layernorm.{part}"]
        for index in range(_BLOCKS):
            theirs = f"encoder.layer.{index}"
            first, second = (tensors[f"{theirs}.layer_scale{n}.lambda1"] for n in (1, 2))
            qkv = (f"{theirs}.attention.attention.{n}.{part}" for n in ("query", "key", "value"))
            ours = {
                "norm1": tensors[f"{theirs}.norm1.{part}"],
                "norm2": tensors[f"{theirs}.norm2.{part}"],
                "qkv": torch.cat([tensors[name] for name in qkv]),
                "projection": _scaled(tensors[f"{theirs}.attention.output.dense.{part}"], first),
                "fc1": tensors[f"{theirs}.mlp.fc1.{part}"],
                "fc2": _scaled(tensors[f"{theirs}.mlp.fc2.{part}"], second),
            }
            state |= {f"blocks.{index}.{name}.{part}": tensor for name, tensor in ours.items()}
    with torch.device("meta"):
        network = Dinov2()
    network.load_state_dict(state, assign=True)
    return network.eval().requires_grad_(False)


def _scaled(tensor: Tensor, by_output: Tensor) -> Tensor:
    return tensor * (by_output if tensor.ndim == 1 else by_output[:, None])
