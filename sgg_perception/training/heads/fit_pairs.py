"""Trains the pair head on the regions that the other heads find in annotated photographs."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from tqdm import tqdm, trange

from sgg_perception.boxes import SAME_OBJECT_IOU, iou
from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.io.inputs import read_annotated
from sgg_perception.models.heads.pair_head import PairHead
from sgg_perception.models.network import SceneNetwork
from sgg_perception.models.resize import network_input
from sgg_perception.training.relations import vocabulary
from sgg_perception.training.relations.batches import UNRELATED_WEIGHT, Translate, to_example

_BATCH = 8
_RATE = 2e-3
_RESTRAINT = 0.02
"""How hard the result is held to the relation model's, which has seen far more scenes."""


class PairExample(NamedTuple):
    inputs: tuple[Tensor, ...]
    targets: Tensor
    """n x n x (P + 1), with each pair's share of the loss folded in."""


@torch.no_grad()
def pair_examples(
    network: SceneNetwork, images: Sequence[AnnotatedImage], config: Config
) -> list[PairExample]:
    device = network.appearance_scale.device
    examples = []
    for image in tqdm([one for one in images if one.relations], "Looking", disable=None):
        rgb = read_annotated(image, config.max_megapixels).rgb
        pixels = network_input(rgb, config.image_size, device)
        size = torch.tensor([[image.width, image.height]], dtype=torch.float32, device=device)
        chosen, appearances, probs = network.look(pixels, network.features(pixels), size)
        if appearances is None:
            raise InputError("these proposal_weights have no masks: train them with this release")
        boxes, objectness = (chosen.boxes * size.tile(2))[0].cpu(), chosen.objectness[0].cpu()
        targets = _targets(image, boxes, objectness, network.relations.predicates)
        inputs = tuple(part.float() for part in (probs, chosen.boxes, *appearances))
        examples.append(PairExample(inputs, targets.to(device)))
    if not any(example.targets[..., :-1].any() for example in examples):
        raise InputError("no annotated relation joins two regions that the model finds")
    return examples


def train_pairs(examples: Sequence[PairExample], epochs: int, seed: int) -> PairHead:
    torch.manual_seed(seed)
    head = PairHead(examples[0].targets.shape[-1] - 1).to(examples[0].targets.device)
    torch.nn.init.zeros_(head.output.weight)
    torch.nn.init.zeros_(head.output.bias)
    optimizer = torch.optim.AdamW(head.parameters(), _RATE, weight_decay=0.3, fused=True)
    for epoch in trange(epochs, desc="Training", unit="epoch", disable=None):
        optimizer.param_groups[0]["lr"] = _RATE * (1 - epoch / epochs)
        for batch in torch.randperm(len(examples)).split(_BATCH):
            optimizer.zero_grad()
            for inputs, targets in (examples[index] for index in batch.tolist()):
                prior = inputs[0][0]
                held = torch.cat([prior, 1 - prior.sum(-1, keepdim=True)], -1) * _RESTRAINT
                (-(head(*inputs)[0].log_softmax(-1) * (targets + held)).sum()).backward()
            optimizer.step()
    return head.eval()


def _targets(
    image: AnnotatedImage, boxes: Tensor, objectness: Tensor, predicates: Sequence[str]
) -> Tensor:
    translate: Translate = partial(vocabulary.as_written, predicates)
    if predicates == vocabulary.PREDICATES:
        translate = vocabulary.robot_relations
    truth = to_example(image, defaultdict(int), predicates, translate)
    overlap, match = iou(boxes, torch.from_numpy(truth.boxes)).max(1)
    real = overlap > SAME_OBJECT_IOU
    both_real = real[:, None] & real
    targets = torch.from_numpy(truth.targets)[match[:, None], match] * both_real[..., None]
    # A region on nothing that is labelled has no relations, as far as it passes for an object.
    weight = torch.where(real, 1, objectness)
    targets[..., -1] += ~both_real * weight[:, None] * weight * (1 - torch.eye(len(boxes)))
    targets[..., -1] *= UNRELATED_WEIGHT
    return targets
