"""A model's outputs on an annotated set, computed once for all the settings that are tried."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sgg_perception.config import Config
from sgg_perception.evaluation.aliases import Aliases, Names
from sgg_perception.frame import Frame
from sgg_perception.io.annotations import Annotations, read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.models.protocol import Regions, SceneModel


@dataclass(frozen=True)
class CachedSet:
    annotations: Annotations
    names: Names
    frames: list[Frame]
    """Their pixels are blank and take no memory."""
    regions: list[Regions]


def run_model(model: SceneModel, path: Path, config: Config, aliases: Aliases) -> CachedSet:
    annotations = read_annotations(path)
    frames, regions = [], []
    for image in tqdm(annotations.images, path.name, disable=None, leave=False):
        frame = read_annotated(image, config.max_megapixels)
        regions.append(model(frame)._replace(appearance=None, masks=None, features=None))
        frames.append(replace(frame, rgb=np.broadcast_to(np.uint8(0), frame.rgb.shape)))
    return CachedSet(
        annotations, Names(model.classes, annotations.predicates, aliases), frames, regions
    )
