"""Training views with their feature maps, kept on disk: the backbones cost more than the heads."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from sgg_perception.errors import InputError
from sgg_perception.models.backbones.detr import Detr, Queries
from sgg_perception.models.backbones.feature_maps import Backbone, Maps
from sgg_perception.training.heads.photos import Photo
from sgg_perception.training.heads.views import Views

Example = dict[str, Tensor]
"""The fields of a `Photo`, the maps as (rows, columns, channels), and DETR's queries."""
_AFTER_RELU = ("detr.stride8", "detr.stride16")  # large and never negative, so kept in 8 bits
_VIEW_BYTES = 4e6


def check_room(folder: Path, views: int, remedy: str) -> None:
    """Raises `InputError` if the disk of `folder` cannot hold so many views."""
    if shutil.disk_usage(folder).free < (size := views * _VIEW_BYTES):
        raise InputError(f"the views need {size / 1e9:.1f} GB in {folder.parent}: {remedy}")


def cache_views(
    photos: Sequence[Photo], paths: Sequence[Path], seed: int, detr: Detr, *others: Backbone
) -> None:
    """Write those of the files that do not exist yet."""
    views = Views(photos)
    for number, path in enumerate(tqdm(paths, "Making views", disable=None)):
        if not path.exists():
            view = views.draw(np.random.default_rng([seed, number]))
            save_example(path, view, *_features(view, detr, others))


@torch.no_grad()
def _features(view: Photo, detr: Detr, others: Sequence[Backbone]) -> tuple[Maps, Queries]:
    images = torch.from_numpy(view.rgb).to(detr.query_positions.device)[None].permute(0, 3, 1, 2)
    maps = {k: v for backbone in (detr, *others) for k, v in backbone.features(images).items()}
    return maps, detr.detect(maps["detr.encoder"])


def save_example(path: Path, view: Photo, maps: Maps, queries: Queries) -> None:
    fields = view._replace(owners=view.owners.astype("int16"))._asdict()
    example = {name: torch.from_numpy(array) for name, array in fields.items()}
    example |= {f"queries.{name}": part[0].half() for name, part in queries._asdict().items()}
    for name, grid in maps.items():
        example[name] = grid.to(torch.bfloat16)[0].permute(1, 2, 0)
        if name in _AFTER_RELU:
            step = example[f"{name}.step"] = example[name].max().float().clamp(min=1e-6) / 255
            example[name] = (example[name] / step).round_().clamp_(max=255).byte()
    draft = path.with_suffix(".part")
    save_file({name: tensor.contiguous().cpu() for name, tensor in example.items()}, draft)
    draft.replace(path)


def load_example(path: Path) -> Example:
    return load_file(path)


def stacked_queries(examples: list[Example]) -> Queries:
    return Queries(
        *(torch.stack([one[f"queries.{k}"] for one in examples]).float() for k in Queries._fields)
    )


def stacked_map(examples: list[Example], name: str, dtype: torch.dtype) -> Tensor:
    """One map of a batch, as (B, channels, rows, columns) with the channels last in memory."""
    grids = torch.stack([example[name] for example in examples]).to(dtype)
    if name in _AFTER_RELU:
        grids *= torch.stack([one[f"{name}.step"] for one in examples]).to(dtype).view(-1, 1, 1, 1)
    return grids.permute(0, 3, 1, 2)
