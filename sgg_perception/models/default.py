"""The default model: DETR for known objects, a proposal head for the rest, and relations."""

from collections.abc import Sequence

import torch

from sgg_perception.config import Config
from sgg_perception.frame import Frame
from sgg_perception.models.coco import CLASSES
from sgg_perception.models.network import SceneNetwork
from sgg_perception.models.protocol import Regions
from sgg_perception.models.relations.model import load_relation_model
from sgg_perception.models.resize import input_shape, network_input
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.models.runtime.device import choose_target
from sgg_perception.models.runtime.prepare import prepare_detr, prepare_dinov2, prepare_head
from sgg_perception.models.weights import load_detr, load_dinov2, load_head, load_statistics

_GPU_BATCH = 8


class DetrModel:
    classes = CLASSES

    def __init__(self, config: Config) -> None:
        target = choose_target(config)
        relations = load_relation_model(config.relation_model, CLASSES).to(target.device)
        head = prepare_head(load_head(config.proposal_weights), target)
        detr = prepare_detr(load_detr(config.detector_weights), target)
        dinov2 = None
        if any(name.startswith("dinov2") for name in head.layout.reads):
            dinov2 = prepare_dinov2(load_dinov2(), target)
        statistics = load_statistics()
        scale = torch.stack([statistics["appearance.mean"], statistics["appearance.std"]])
        self.network = SceneNetwork(
            detr, dinov2, head, relations, scale.to(target.device), config.max_regions
        )
        self.predicates = relations.predicates
        self.device = target
        self.batch_size = _GPU_BATCH if target.device.type == "cuda" else 1
        self._long_side = config.image_size
        self._run = Graphed(self.network)

    def __call__(self, frame: Frame) -> Regions:
        return self.batch([frame])[0]

    @torch.inference_mode()
    def batch(self, frames: Sequence[Frame]) -> list[Regions]:
        """The results stay on the device, and may still be being computed."""
        if len({input_shape(f.height, f.width, self._long_side) for f in frames}) > 1:
            return [self(frame) for frame in frames]
        device = self.device.device
        sizes = torch.tensor([(f.width, f.height) for f in frames], dtype=torch.float32).to(device)
        images = torch.cat([network_input(f.rgb, self._long_side, device) for f in frames])
        outputs = self._run(images.contiguous(memory_format=torch.channels_last), sizes)
        return [Regions(*parts) for parts in zip(*outputs, strict=True)]
