"""The heads that are trained together, and the regions that they find."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor, nn

from sgg_perception.coco import CLASSES
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.models.backbones.detr import Queries
from sgg_perception.models.backbones.feature_maps import MAP_SHAPES, Maps
from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.heads.mask_head import MaskHead
from sgg_perception.models.heads.naming import reconsider
from sgg_perception.models.heads.pair_head import PairHead
from sgg_perception.models.heads.proposals import Layout, ProposalHead
from sgg_perception.models.heads.region_selection import Selection, first_stage
from sgg_perception.models.heads.second_stage import SecondStage

_BEST = Layout(
    reads=("detr.stride8", "dinov2.block8", "dinov2.block12"),
    far_dilations=(1, 2, 3),
    interpolation="bilinear",
    second_stage=True,
)
# On DETR's maps alone, the heads come out less sure of an object than the calibration expects.
LAYOUTS = {"best": _BEST, "fast": _BEST._replace(reads=Layout().reads, objectness_offset=0.15)}
"""What `sgg train proposals` trains for each `quality`."""


class Appearances(NamedTuple):
    """What the pair head reads of a batch's regions."""

    embeddings: Tensor
    masks: Tensor
    context: Tensor


class Heads(ProposalHead):
    """The dense head, and those of the others that its layout has."""

    def __init__(self, layout: Layout, lateral: Callable[..., nn.Module] = Conv) -> None:
        super().__init__(layout, lateral)
        self.classes = DEFAULT_CLASSES if layout.second_stage else CLASSES
        channels = sum(MAP_SHAPES[name].channels for name in layout.reads[1:])
        self.second_stage = SecondStage(channels) if layout.second_stage else None
        self.masks = MaskHead() if layout.second_stage else None
        self.pairs = PairHead(layout.predicates) if layout.predicates else None

    def find(
        self, images: Tensor, maps: Maps, queries: Queries, count: int
    ) -> tuple[Selection, Appearances | None]:
        """The best `count` regions of each image."""
        own = [maps[name] for name in self.layout.reads]
        pyramid = self.pyramid(own)
        logits, boxes = self(pyramid)
        proposed: tuple[Tensor, Tensor, Queries, Tensor]
        proposed = logits, boxes, queries, self.score_queries(queries.embeddings)
        if self.second_stage is None or self.masks is None:
            return first_stage(*proposed, count, 0), None
        first = first_stage(*proposed, 2 * count, count)
        look = self.second_stage(pyramid, own[1:], first.boxes, first.groups)
        examples, offset = self.second_stage.examples, self.layout.objectness_offset
        chosen, embeddings = reconsider(first, look, examples, count, offset)
        masks = self.masks(pyramid, images, chosen.boxes).sigmoid()
        return chosen, Appearances(embeddings, masks, pyramid.context)
