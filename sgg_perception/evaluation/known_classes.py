"""Which classes a model knows, as far as its saved graphs show."""

from collections.abc import Iterable, Sequence

from sgg_perception.coco import CLASSES as COCO_CLASSES
from sgg_perception.evaluation.aliases import Names
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.spelling import snake_case


def saved_classes(graphs: Sequence[SceneGraph]) -> set[str]:
    """Those that the graphs state, or none unless all of them do."""
    lists = {graph.classes for graph in graphs}
    return set().union(*lists) if all(lists) else set()


def known_classes(graphs: Iterable[SceneGraph]) -> set[str]:
    """For graphs that state none: the default model's, or their own labels; and taught ones."""
    used = {
        (node.source, snake_case(node.label))
        for graph in graphs
        for node in graph.nodes
        if not node.unknown
    }
    labels = {label for source, label in used if source == "model"} - {UNKNOWN}
    taught = {label for source, label in used if source == "taught"}
    default = Names(DEFAULT_CLASSES)
    ours, meant = default.known | default.fixtures, set(map(default.label, labels))
    # Some of COCO's detectors say `sofa` for `couch`. One with `man` and `woman` is not of them.
    is_default = len(ours & meant) == len(labels)
    return (labels | ours - meant if is_default else labels) | taught


def stated_classes(text: str) -> list[str]:
    """The classes of `--known`, in which `coco` stands for the default model's."""
    names = filter(None, map(str.strip, text.split(",")))
    return [
        one for name in names for one in (DEFAULT_CLASSES if name.lower() == "coco" else [name])
    ]


def unnamed_classes(names: Names, annotated: Iterable[str]) -> set[str]:
    """The annotated classes that a model of unstated classes may know, though it named none.

    They count as missed. Otherwise a model would raise its AP by dropping its worst class.
    """
    true, cocos = set(map(names.label, annotated)), set(map(names.label, COCO_CLASSES))
    is_cocos = cocos <= names.known and not true & (names.known - cocos)
    return set() if is_cocos else true - names.known - names.fixtures - {UNKNOWN}
