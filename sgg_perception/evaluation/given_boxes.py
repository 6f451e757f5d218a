"""PredCls and SGCls: the tasks in which the model is given the true boxes."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from sgg_perception.boxes import iou
from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.evaluation.results import KS
from sgg_perception.evaluation.triplets import MATCH_IOU
from sgg_perception.geometry.image_plane import pair_edges
from sgg_perception.geometry.refinement import refine
from sgg_perception.graph import UNKNOWN, Edge, Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage, Annotations
from sgg_perception.models.protocol import Regions
from sgg_perception.models.relations.predictor import RelationModel


def predcls_graphs(
    annotations: Annotations, model: RelationModel, settings: GeometrySettings
) -> Iterator[SceneGraph]:
    """The relations of each image's true objects. `model` is bound to the annotations' classes."""
    columns = {name: column for column, name in enumerate(annotations.classes)}
    one_hot = torch.eye(len(columns))
    for image in annotations.images:
        probs = one_hot[[columns[label] for label in image.labels]]
        yield _relate(image, probs, annotations.classes, model, settings)


def sgcls_graph(
    image: AnnotatedImage,
    regions: Regions,
    classes: Sequence[str],
    model: RelationModel,
    settings: GeometrySettings,
) -> SceneGraph:
    """A detector cannot classify a given box, so each takes the classes of the region on it."""
    boxes, probs = (torch.as_tensor(values).float().cpu() for values in regions[:2])
    overlap = iou(torch.from_numpy(image.boxes), boxes)
    fit = overlap * (overlap >= MATCH_IOU) * probs.sum(-1)
    nothing = torch.zeros(1, len(classes))
    best = torch.nn.functional.pad(fit, (1, 0), value=1e-9).argmax(1)
    return _relate(image, torch.cat([nothing, probs])[best], classes, model, settings)


def _relate(
    image: AnnotatedImage,
    class_probs: Tensor,
    classes: Sequence[str],
    model: RelationModel,
    settings: GeometrySettings,
) -> SceneGraph:
    nodes = []
    for index, (box, probs) in enumerate(zip(image.boxes.tolist(), class_probs, strict=True)):
        score = float(probs.max())
        label = classes[int(probs.argmax())] if score else UNKNOWN
        nodes.append(Node(index, label, score, tuple(box), unknown=not score))
    edges: list[Edge] = []
    if len(nodes) > 1:
        size = torch.tensor([image.width, image.height], dtype=torch.float32)
        boxes, certain = torch.from_numpy(image.boxes)[None], torch.ones(1, len(nodes))
        scores = model(boxes, size, class_probs[None], certain)[0].numpy()
        # Each pair's best predicate, and enough of the others to fill the unconstrained ranking.
        weight = class_probs.amax(1).numpy()
        ranking = scores * np.outer(weight, weight)[..., None]
        cut = np.sort(ranking, axis=None)[-4 * max(KS) :][0]
        wanted = (scores > 0) & ((ranking >= cut) | (scores == scores.max(-1, keepdims=True)))
        cells = zip(np.argwhere(wanted).tolist(), scores[wanted].tolist(), strict=True)
        edges = [Edge(s, model.predicates[p], o, score) for (s, o, p), score in cells]
    filled = [edge for edge in pair_edges(nodes, edges, settings) if edge.source == "geometry"]
    if settings.refine_relations:
        edges = refine(edges, {node.id: node for node in nodes})
    return SceneGraph(
        image.width,
        image.height,
        tuple(nodes),
        (*edges, *filled),
        stamp_ns=image.stamp_ns or 0,
        source=str(image.path),
    )
