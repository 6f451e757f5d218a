"""Frames, crops and masks in the forms that a browser draws."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sgg_perception.boxes import node_boxes
from sgg_perception.graph import Box, SceneGraph
from sgg_perception.masks import owners, window_of

_PICTURE_SIDE = 960
_CROP_SIDE = 176
_OUTLINE_TOLERANCE = 0.8
"""Pixels of the picture."""


def picture_url(rgb: NDArray[np.uint8]) -> str:
    return _data_url(rgb, _PICTURE_SIDE)


def crop_url(rgb: NDArray[np.uint8], box: Box) -> str:
    """An object with a little of its surroundings."""
    x0, y0, x1, y1 = box
    margin = 0.12 * max(x1 - x0, y1 - y0) + 2
    wider = x0 - margin, y0 - margin, x1 + margin, y1 + margin
    return _data_url(rgb[window_of(wider, rgb.shape[:2])], _CROP_SIDE)


def node_outlines(graph: SceneGraph) -> dict[int, str]:
    """By id, the SVG path round the pixels that each visible node with a mask is given."""
    nodes = [node for node in graph.nodes if node.visible and node.soft_mask is not None]
    if not nodes:
        return {}
    scale = _scale((graph.height, graph.width), _PICTURE_SIDE)
    shape = max(round(graph.height * scale), 1), max(round(graph.width * scale), 1)
    boxes = node_boxes(nodes) * scale
    shown = owners([node.soft_mask for node in nodes], boxes, shape)
    outlines = {}
    for row, (node, box) in enumerate(zip(nodes, boxes.tolist(), strict=True)):
        window = down, across = window_of(box, shape)
        outlines[node.id] = outline(shown[window] == row, (across.start, down.start), scale)
    return outlines


def outline(inside: NDArray[np.bool_], corner: tuple[int, int] = (0, 0), scale: float = 1) -> str:
    """The SVG path, in source pixels, round part of an image that was scaled by `scale`."""
    rings, _ = cv2.findContours(
        inside.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    return "".join(_path(cv2.approxPolyDP(ring, _OUTLINE_TOLERANCE, True), scale) for ring in rings)


def _path(ring: NDArray[Any], scale: float) -> str:
    corners = (ring.ravel() / scale).round().astype(int).tolist()
    return f"M{' '.join(map(str, corners))}Z"


def _scale(shape: Sequence[int], longest_side: int) -> float:
    return min(longest_side / max(shape[:2]), 1)


def _data_url(rgb: NDArray[np.uint8], longest_side: int) -> str:
    if (scale := _scale(rgb.shape, longest_side)) < 1:
        size = [max(round(side * scale), 1) for side in rgb.shape[1::-1]]
        smoothing = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
        rgb = np.asarray(cv2.resize(rgb, size, interpolation=smoothing), np.uint8)
    jpeg = BytesIO()
    Image.fromarray(rgb).save(jpeg, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"
