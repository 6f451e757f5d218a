"""Describes regions, and looks for taught examples where the model drew no box.

It acts on the network's outputs where they are, in fixed shapes. So teaching needs no new export
or CUDA capture, and costs nothing until something is taught.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import SAME_OBJECT_IOU, iou
from sgg_perception.detections import Array
from sgg_perception.models.heads.descriptors import WIDTH, Describer
from sgg_perception.models.heads.region_selection import take, unsuppressed
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.teaching.store import MASK_SIDE

PROBES, PROPOSALS = 48, 8
_BELL = 0.3  # of a box's side
_SAME_THING = 0.6
"""The least cosine of a cell to the one that was clicked."""


class Probe(NamedTuple):
    """An example to look for. Its box is in shares of the image's sides."""

    descriptor: Array
    box: Array
    mask: Array


class Found(NamedTuple):
    descriptors: Array
    """Those of the given regions, and then those of the proposals."""
    boxes: Array
    masks: Array


class ExampleSearch:
    def __init__(self, device: torch.device) -> None:
        self._device, self._describe = device, Describer().to(device)
        self.graphs = Graphed(self._search, "the search for taught objects")
        self.look_for(())

    def look_for(self, probes: Sequence[Probe]) -> None:
        """The first `PROBES` of them."""
        shapes = (WIDTH,), (4,), (MASK_SIDE, MASK_SIDE)
        tables = [np.zeros((PROBES, *shape), np.float32) for shape in shapes]
        for row, probe in enumerate(probes[:PROBES]):
            for table, values in zip(tables, probe, strict=True):
                table[row] = values
        self._masks, self._probes = tables[2], self._uploaded(*tables)

    @torch.inference_mode()
    def __call__(self, features: Tensor, boxes: Array, masks: Array) -> Found:
        """Boxes are shares of the image's sides, here and below."""
        given = self._uploaded(boxes, masks)
        table = self.graphs(features[None], *given, *self._probes)[0][0].cpu().numpy()
        proposed = table[len(boxes) :, WIDTH:]
        return Found(table[:, :WIDTH], proposed[:, :4], self._masks[proposed[:, 4].astype(int)])

    @torch.inference_mode()
    def describe(self, features: Tensor, boxes: Array, masks: Array) -> Array:
        return np.asarray(self._describe(features[None], *self._uploaded(boxes, masks))[0].cpu())

    @torch.inference_mode()
    def box_around(self, features: Tensor, point: Array) -> Array:
        """That of the cells which touch the one at `point`, and look like it."""
        cells = self._describe.cells(features).cpu().numpy()
        size = np.array(cells.shape[:0:-1])
        x, y = np.minimum(point * size, size - 1).astype(int)
        alike = (np.tensordot(cells[:, y, x], cells, 1) > _SAME_THING).astype(np.uint8)
        _, parts, boxes, _ = cv2.connectedComponentsWithStats(alike, connectivity=4)
        corner, sides = boxes[parts[y, x], :2], boxes[parts[y, x], 2:4]
        return np.asarray(np.r_[corner / size, (corner + sides) / size])

    def _uploaded(self, *arrays: Array) -> list[Tensor]:
        return [torch.tensor(one[None], dtype=torch.float32, device=self._device) for one in arrays]

    def _search(
        self,
        features: Tensor,
        boxes: Tensor,
        masks: Tensor,
        wanted: Tensor,
        places: Tensor,
        outlines: Tensor,
    ) -> tuple[Tensor]:
        """A row for each region and proposal: its descriptor, its box and its probe's index.

        Each probe tries the place where it was taught, and the place that is most like it now.
        """
        heat = wanted[..., : WIDTH // 2] @ self._describe.cells(features).flatten(2)
        moved = _best_places(heat.unflatten(-1, features.shape[2:]), places)
        tried, outlines = torch.cat([places, moved], 1), torch.cat([outlines, outlines], 1)
        descriptors = self._describe(features, tried, outlines)
        likeness = (descriptors * torch.cat([wanted, wanted], 1)).sum(-1)
        likeness = likeness * unsuppressed(iou(tried, tried) > SAME_OBJECT_IOU, likeness)
        best = likeness.topk(PROPOSALS).indices
        proposals = [take(descriptors, best), take(tried, best), (best % PROBES)[..., None]]
        regions = functional.pad(self._describe(features, boxes, masks), (0, 5))
        return (torch.cat([regions, torch.cat(proposals, -1)], 1),)


def _best_places(heat: Tensor, boxes: Tensor) -> Tensor:
    """Each box, moved in half cells to where its own map (B, n, rows, columns) is hottest."""
    sides = boxes[..., 2:] - boxes[..., :2]
    rows, columns = heat.shape[2:]
    down, across = _bells(sides[..., 1], rows), _bells(sides[..., 0], columns)
    peaks = (down @ heat @ across.mT).flatten(2).argmax(-1)
    steps = 2 * columns + 1
    centres = torch.stack([peaks % steps / (2 * columns), peaks // steps / (2 * rows)], -1)
    return torch.cat([centres - sides / 2, centres + sides / 2], -1).clamp(0, 1)


def _bells(sides: Tensor, cells: int) -> Tensor:
    """(B, n, places, cells). They are not made up for what they lose beyond the image's edge."""
    places = torch.arange(2 * cells + 1, device=sides.device) / 2
    offsets = places[:, None] - torch.arange(0.5, cells, device=sides.device)
    widths = (sides * (cells * _BELL)).clamp(min=0.5)
    return ((offsets / widths[..., None, None]).square().clamp(max=40) / -2).exp()
