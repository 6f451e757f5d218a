"""Small annotated scenes and graphs, written out by hand."""

from pathlib import Path

import numpy as np

from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage, Annotations


def box(place):
    """Boxes at whole places do not overlap; 0.2 apart their IoU is 0.6, and 0.4 apart 1/3."""
    return (50.0 * place, 0.0, 50.0 * place + 40, 40.0)


def image(name, labels, relations=(), stamp_ns=None, crowd=()):
    boxes = np.array([box(place) for place in range(len(labels))], np.float32).reshape(-1, 4)
    crowds = np.isin(np.arange(len(labels)), crowd)
    return AnnotatedImage(Path(name), 640, 480, boxes, labels, crowds, list(relations), stamp_ns)


def truth(*images, predicates=()):
    classes = dict.fromkeys(label for one in images for label in one.labels)
    words = dict.fromkeys([*predicates, *(word for one in images for _, word, _ in one.relations)])
    return Annotations(tuple(classes), tuple(words), images)


def graph(name, things, edges=(), **fields):
    """A thing is a label, at its own place with score 1, or (label, place, score)."""
    specs = [(t, index, 1.0) if isinstance(t, str) else t for index, t in enumerate(things)]
    nodes = tuple(
        Node(index, label, score, box(place), unknown=label == "unknown")
        for index, (label, place, score) in enumerate(specs)
    )
    return SceneGraph(640, 480, nodes, tuple(Edge(*e) for e in edges), source=name, **fields)
