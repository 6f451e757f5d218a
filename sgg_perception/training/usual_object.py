"""Makes `weights/descriptors.safetensors`. Its arguments are that file, and annotation files."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sgg_perception.config import Config
from sgg_perception.frame import Frame
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.models.heads.descriptors import moments
from sgg_perception.models.loading import load_model
from sgg_perception.models.protocol import SceneModel
from sgg_perception.models.weights import save_trained

_PICTURES_A_SET = 24


def usual_object(model: SceneModel, frames: Iterable[Frame]) -> Tensor:
    """The mean of the regions' `moments`, each as far as it is an object."""
    rows, weights = [], []
    for frame in frames:
        found = model(frame)
        boxes = found.boxes / found.boxes.new_tensor([frame.width, frame.height] * 2)
        rows.append(moments(found.features[None], boxes[None], found.masks[None])[0])
        weights.append(found.objectness)
    return torch.cat(weights) @ torch.cat(rows) / torch.cat(weights).sum()


def some_frames(paths: Iterable[Path], config: Config) -> Iterator[Frame]:
    for path in paths:
        images = read_annotations(path).images
        for index in np.linspace(0, len(images) - 1, _PICTURES_A_SET, dtype=int):
            yield read_annotated(images[index], config.max_megapixels)


if __name__ == "__main__":
    out, *sets = map(Path, sys.argv[1:])
    usual = usual_object(load_model(Config()), some_frames(sets, Config()))
    save_trained(out, "descriptors", {"usual": usual})
