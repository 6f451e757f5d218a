"""What the heads tell apart: groups, which are found independently, and names within them."""

from sgg_perception.coco import CLASSES
from sgg_perception.fixtures import FIXTURE_GROUPS

OTHER = "other object"
GARMENT = "garment"
"""Clothes that someone wears. They lie within a person, so they need a group of their own."""

GROUPS = ((*CLASSES, OTHER), (GARMENT,), *FIXTURE_GROUPS)
OBJECTS, GARMENTS = 0, 1
NAMES = tuple(name for group in GROUPS for name in group)
GROUP_OF_NAME = tuple(index for index, group in enumerate(GROUPS) for _ in group)
