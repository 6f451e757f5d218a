"""Other names for classes and predicates. Each line is a group, headed by our own word."""

from collections.abc import Collection, Iterable

CLASS_ALIASES = (
    "person people man woman boy girl child human",
    "bicycle bike",
    "motorcycle motorbike",
    "airplane aeroplane plane",
    "fire_hydrant hydrant",
    "suitcase luggage",
    "sports_ball ball",
    "cup mug",
    "couch sofa",
    "potted_plant pottedplant houseplant",
    "dining_table diningtable table",
    "tv television tvmonitor monitor",
    "remote remote_control",
    "cell_phone cellphone mobile_phone phone",
    "refrigerator refridgerator fridge",
    "book books",
    "hair_drier hair_dryer",
    "handle door_handle",
    "cabinet cupboard",
    "counter countertop",
    "shelf shelves bookshelf",
    "curtain curtains shower_curtain",
)
PREDICATE_ALIASES = (
    "on on_top_of on_the_top_of",
    "in inside",
    "under beneath underneath",
    "above over",
    "next_to beside adjacent_to near",
    "near close_to",
    "far far_from far_away_from",
    "left_of to_the_left_of on_the_left_of",
    "right_of to_the_right_of on_the_right_of",
    "in_front_of in_the_front_of",
    "holding hold holds",
    "sitting_on sit_on sits_on on",
    "riding ride rides",
    "wearing wear wears",
    "attached_to attach_to mounted_on",
)

EVERYDAY_CLASSES = (
    *CLASS_ALIASES,
    "backpack rucksack",
    "chair seat stool",
    "dining_table desk",
    "handle knob",
    "laptop computer notebook",
    "potted_plant plant",
    "teddy_bear teddy",
    "tv screen",
    "wine_glass glass",
)
"""Close enough for a query. Scores keep to `CLASS_ALIASES`, to stay comparable."""
EVERYDAY_PREDICATES = (
    *PREDICATE_ALIASES,
    "on atop upon",
    "in within",
    "left_of left",
    "right_of right",
    "next_to by",
)


def meant(name: str, words: Collection[str], groups: Iterable[str]) -> str | None:
    """The one of `words` that a name stands for: itself, its singular or a synonym."""
    forms = [name, name.removesuffix("s"), name.removesuffix("es")]
    synonyms = (word for form in forms for g in groups if form in g.split() for word in g.split())
    return next((word for word in (*forms, *synonyms) if word in words), None)
