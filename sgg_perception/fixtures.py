"""The parts of a building that the default model names."""

from collections.abc import Sequence

from sgg_perception.coco import CLASSES

FIXTURE_GROUPS = (
    ("door",),
    ("cabinet door",),
    ("handle",),
    ("window", "cabinet", "counter", "shelf", "curtain", "blinds", "mirror", "bathtub"),
)
"""A handle lies within a door, and a door within a cabinet, so each group is found on its own."""

FIXTURES = tuple(name for group in FIXTURE_GROUPS for name in group)
DEFAULT_CLASSES = (*CLASSES, *FIXTURES)
"""All that the default model names, in the order of its class probabilities."""


def fixtures_among(classes: Sequence[str]) -> frozenset[str]:
    """Empty for another model, whose `door` is a class like its others."""
    return frozenset(FIXTURES if tuple(classes[: len(DEFAULT_CLASSES)]) == DEFAULT_CLASSES else ())
