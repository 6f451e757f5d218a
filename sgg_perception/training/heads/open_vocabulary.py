"""OWL-ViT (Minderer et al. 2022), which finds things by their names, as a labeller for training."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from tqdm import tqdm

from sgg_perception.coco import CLASSES
from sgg_perception.errors import ModelError
from sgg_perception.models.runtime.targets import Target
from sgg_perception.training.heads.photos import Boxes
from sgg_perception.training.heads.rendered_objects import Image

_REPOSITORY = "google/owlvit-base-patch32"
_REVISION = "cbc355fb364588351c5d51c7f74465e8e7ec6f72"
_SIDE = 768
_MEAN, _STD = np.array([122.8, 116.7, 104.1]), np.array([68.5, 66.6, 70.3])
_THINGS = """
    lamp light lampshade chandelier street_light candle picture picture_frame poster sign banner
    flag whiteboard calendar pillow cushion blanket towel rug mat napkin paper toilet_paper
    paper_towel tissue_box newspaper magazine envelope notebook folder box carton basket bucket
    barrel crate trash_can tray plate saucer pan pot kettle teapot pitcher jar can thermos glass
    cutting_board blender coffee_maker dishwasher washing_machine faucet soap soap_dispenser
    sponge brush broom hanger fan radiator heater air_conditioner vent switch power_outlet
    telephone speaker printer camera headphones microphone radio projector controller charger cable
    pen pencil stapler tape key wallet toy doll ball figurine statue balloon guitar drum bag
    plastic_bag flowers pot_of_flowers fruit vegetable bread cookie tomato lemon egg stool ottoman
    night_stand dresser desk fireplace ladder cart stroller tripod tent pole traffic_cone mailbox
    fire_extinguisher pipe hose rope paddle ski_pole tool machine container
    shirt pants jacket shorts coat dress skirt hat cap helmet glasses sunglasses shoe boots sandals
    gloves scarf belt watch necklace
    door cabinet_door handle window cabinet counter shelf curtain blinds mirror bathtub
"""
WORDS = (*CLASSES, *(word.replace("_", " ") for word in _THINGS.split()))


class Found(NamedTuple):
    """A row for each of the labeller's cells."""

    boxes: Boxes
    scores: NDArray[np.float32]
    words: NDArray[np.int64]
    """Indices into `WORDS`."""


@torch.no_grad()
def find_by_name(pictures: Sequence[Image], target: Target) -> Iterator[Found]:
    model, queries = _load(target)
    for rgb in tqdm(pictures, "Labelling", disable=None):
        pixels = (cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC) - _MEAN) / _STD
        batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(target.device, target.dtype)
        grid = model.image_embedder(batch)[0].float()
        cells = grid.flatten(1, 2)
        score, word = model.class_predictor(cells, queries[None])[0][0].sigmoid().max(1)
        centre, size = model.box_predictor(cells, grid)[0].cpu().chunk(2, -1)
        shares = torch.cat([centre - size / 2, centre + size / 2], 1).clamp(0, 1)
        boxes = shares * torch.tensor(rgb.shape[1::-1] * 2)
        yield Found(*(part.cpu().numpy() for part in (boxes, score, word)))


def _load(target: Target) -> tuple[Any, Tensor]:
    try:
        from transformers import AutoTokenizer, OwlViTForObjectDetection
    except ImportError as error:
        raise ModelError("model labels need more: pip install transformers") from error
    model: Any = OwlViTForObjectDetection.from_pretrained(_REPOSITORY, revision=_REVISION)
    tokenizer: Any = AutoTokenizer.from_pretrained(_REPOSITORY, revision=_REVISION)
    text = tokenizer([f"a photo of a {word}" for word in WORDS], padding=True, return_tensors="pt")
    queries = model.owlvit.text_projection(model.owlvit.text_model(**text).pooler_output)
    model.to(target.device)
    for part in (model.owlvit.vision_model, model.layer_norm):  # boxes need all of float32
        part.to(target.dtype)
    return model, queries.to(target.device)
