"""COCO's average precision of each class, for boxes or for masks, from pycocotools."""

import io
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import redirect_stdout
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.io.segmentation import Segmentation


class Precision(NamedTuple):
    ap: float
    """The mean over the IoU thresholds 0.5 to 0.95."""
    ap50: float
    support: int
    """The true objects that were to be found."""


def mean_precision(each: Collection[Precision]) -> dict[str, float]:
    """`ap` and `ap50`, or nothing if there is no class."""
    if not each:
        return {}
    return {"ap": fmean(one.ap for one in each), "ap50": fmean(one.ap50 for one in each)}


def box_precision(
    graphs: Iterable[SceneGraph],
    images: Sequence[AnnotatedImage],
    classes: Collection[str],
    class_of: Callable[[str], str],
) -> dict[str, Precision]:
    """For each of `classes` that the truth has. `class_of` gives a label's class."""
    truths, detections = [], []
    for index, (graph, image) in enumerate(zip(graphs, images, strict=True)):
        for label, box, crowd in zip(image.labels, image.boxes, image.crowd, strict=True):
            truths.append(_record(index, class_of(label), box, iscrowd=int(crowd)))
        for node in graph.nodes:
            if node.visible:
                name = UNKNOWN if node.unknown else class_of(node.label)
                detections.append(_record(index, name, node.box, score=node.score))
    return _score(truths, detections, images, classes, "bbox")


def mask_precision(
    graphs: Sequence[SceneGraph],
    images: Sequence[AnnotatedImage],
    classes: Collection[str],
    class_of: Callable[[str], str],
) -> dict[str, Precision]:
    """As `box_precision`, but empty unless both sides have masks.

    What is found in the box of a true object without a mask is ignored. A node without one misses.
    """
    if not any(node.mask for graph in graphs for node in graph.nodes):
        return {}
    truths, detections = [], []
    for index, (graph, image) in enumerate(zip(graphs, images, strict=True)):
        size = image.width, image.height
        for n, (label, box) in enumerate(zip(image.labels, image.boxes, strict=True)):
            if (name := class_of(label)) in classes:
                x0, y0, x1, y1 = np.clip(box, 0, size * 2).tolist()
                mask = image.masks.get(n) or Segmentation([x0, y0, x1, y0, x1, y1, x0, y1], *size)
                ignored = int(image.crowd[n] or n not in image.masks)
                truths.append(_record(index, name, box, iscrowd=ignored, segmentation=mask.rle()))
        nothing = {"size": size[::-1], "counts": [image.width * image.height]}
        for node in graph.nodes:
            name = UNKNOWN if node.unknown else class_of(node.label)
            if node.visible and name in classes:
                stored = node.mask._asdict() if node.mask else nothing
                found = Segmentation(stored, *size, f"{image}: the mask of node {node.id}").rle()
                detections.append(
                    _record(index, name, node.box, score=node.score, segmentation=found)
                )
    return _score(truths, detections, images, classes, "segm")


def _record(image: int, name: str, box: Any, **more: Any) -> dict[str, Any]:
    x0, y0, x1, y1 = map(float, box)
    shape = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0)}
    return {"image_id": image, "name": name, **shape, **more}


def _score(
    truths: list[dict[str, Any]],
    detections: list[dict[str, Any]],
    images: Sequence[AnnotatedImage],
    classes: Collection[str],
    shape: str,
) -> dict[str, Precision]:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    support = Counter(t["name"] for t in truths if t["name"] in classes and not t["iscrowd"])
    ids = {name: number for number, name in enumerate(sorted(support))}
    if not ids:
        return {}
    with redirect_stdout(io.StringIO()):
        sets = COCO(), COCO()
        for coco, records in zip(sets, (truths, detections), strict=True):
            coco.dataset = {
                "images": [
                    {"id": index, "width": image.width, "height": image.height}
                    for index, image in enumerate(images)
                ],
                "categories": [{"id": number} for number in ids.values()],
                "annotations": [
                    record | {"id": number, "category_id": ids[record["name"]]}
                    for number, record in enumerate(records, 1)
                    if record["name"] in ids
                ],
            }
            coco.createIndex()
        scorer = COCOeval(*sets, shape)
        # Only the figures for all sizes and 100 detections are needed: a twelfth of the work.
        scorer.params.areaRng, scorer.params.maxDets = scorer.params.areaRng[:1], [100]
        precisions = {}
        for name, number in ids.items():
            # Given all at once, it would visit each class in each image, though few are there.
            scorer.params.catIds = [number]
            scorer.params.imgIds = [index for coco in sets for index in coco.catToImgs[number]]
            scorer.evaluate()
            scorer.accumulate()
            table = scorer.eval["precision"]  # threshold, recall, class, size, detections
            precisions[name] = Precision(float(table.mean()), float(table[0].mean()), support[name])
    return precisions
