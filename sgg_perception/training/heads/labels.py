"""How the class names of annotation files map onto what the heads learn."""

from collections.abc import Iterable
from typing import NamedTuple

from sgg_perception.evaluation.aliases import Names
from sgg_perception.models.heads.groups import (
    GARMENT,
    GROUP_OF_NAME,
    GROUPS,
    NAMES,
    OBJECTS,
    OTHER,
)
from sgg_perception.spelling import snake_case

UNNAMED = -1
"""An object that may or may not have one of the known names."""
CERTAIN = 100
_UNLABELLED_WEIGHT = 0.02


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Announced as objects, ground, scenery and the parts of things would bury the ones that matter.
_NO_OBJECTS = _words("""
    wall floor ceiling sky cloud clouds ground street road sidewalk pavement curb grass water snow
    sand dirt beach hill mountain mountains tree trees bush bushes leaves trunk building buildings
    house tower bridge roof chimney platform tracks ramp steps stairs fence railing rail awning
    carpet shadow reflection logo writing text words letters lettering number numbers line lines
    stripe stripes arrow hair head face hand hands arm legs nose eye eyes ear ears mouth beard tail
    wheel wheels tire tires headlight headlights windshield hood engine wing collar strap buttons
    refrigerator_door
""")
# Neither objects nor background: groups, and words that stand for both.
_DOUBTFUL = _words("""
    otherstructure people men crowd cars poles lights rocks wires plants bananas windows doors
    handles food seat screen bar frame stand lid sticker license_plate net
""")
_UNNAMED = _words("""
    otherprop otherfurniture desk bag purse glass plant flowers flower pot computer controller van
    container tray night_stand unlabeled_litter other_container food_container food_waste
    single_use_carrier_bag paper_bag garbage_bag pot_of_flowers fruit vegetable ball toy doll
    machine dresser stool telephone
""")
_SYNONYMS = {
    GARMENT: "shirt pants jacket shorts jeans coat sweater dress skirt suit vest uniform hat cap "
    "beanie helmet glasses sunglasses goggles shoes shoe boots sneakers sandals socks gloves "
    "glove scarf belt watch ring necklace",
    "person": "guy kid lady player driver",
    "cabinet": "cabinets",
    "bottle": "glass_bottle clear_plastic_bottle other_plastic_bottle",
    "oven": "stove",
    "baseball bat": "bat",
    "tennis racket": "racket",
}
_MEANINGS = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_ALIASES = Names(NAMES)
_INDICES = {snake_case(name): index for index, name in enumerate(NAMES)}


class Label(NamedTuple):
    group: int
    name: int
    """An index into `NAMES`, or `UNNAMED`."""
    sureness: int = CERTAIN
    """In percent. A model's label has less, and 0 marks what is neither object nor background."""


OTHER_OBJECT = Label(OBJECTS, NAMES.index(OTHER))


def label_of(class_name: str) -> Label | None:
    """None for what is no object at all."""
    word = snake_case(class_name)
    if word in _NO_OBJECTS:
        return None
    if word in _UNNAMED or word in _DOUBTFUL:
        return Label(OBJECTS, UNNAMED, 0 if word in _DOUBTFUL else CERTAIN)
    index = _INDICES.get(_ALIASES.label(_MEANINGS.get(word, word)), OTHER_OBJECT.name)
    return Label(GROUP_OF_NAME[index], index)


def background_weights(class_names: Iterable[str], weight: float) -> list[float]:
    """For each group: `weight` if a file with these classes labels it, and else next to nothing."""
    labels = {label for label in map(label_of, class_names) if label is not None}
    found = [sum(label.group == group for label in labels) for group in range(len(GROUPS))]
    needed = [1 if group == OBJECTS else len(names) / 2 for group, names in enumerate(GROUPS)]
    return [
        weight if count >= least else min(weight, _UNLABELLED_WEIGHT)
        for count, least in zip(found, needed, strict=True)
    ]
