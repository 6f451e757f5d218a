"""The robot's predicates, and how the words of public data sets map onto them."""

from collections.abc import Collection, Iterator

PREDICATES = (
    "on",
    "in",
    "under",
    "next_to",
    "in_front_of",
    "behind",
    "holding",
    "sitting_on",
    "riding",
    "wearing",
    "attached_to",
)

_SYNONYMS = {
    "on": "on on_the_top_of stand_on standing_on lie_on lying_on laying_on sleep_on rest_on "
    "park_on parked_on drive_on walking_on",
    "in": "in inside",
    "under": "under beneath stand_under sit_under",
    "next_to": "next_to beside by adjacent_to stand_next_to sit_next_to sleep_next_to park_next "
    "walk_next_to walk_beside sit_at eat_at at",
    "in_front_of": "in_front_of in_the_front_of",
    "behind": "behind stand_behind sit_behind",
    "holding": "holding hold carrying carry wield swing pick_up lift drink_with talk_on text_on "
    "brush_with cut_with sip toast",
    "sitting_on": "sitting_on sit_on",
    "riding": "riding ride straddle skate_on",
    "wearing": "wearing wear",
    "attached_to": "attached_to attach_to mounted_on hanging_from part_of",
}
_MEANINGS = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_CONVERSES = {"on": "under", "next_to": "next_to", "in_front_of": "behind", "behind": "in_front_of"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PEOPLE = _words("person people man men woman boy girl guy lady child kid player skier")
_CLOTHES = _words(
    "shirt pants pant jeans jean shorts short jacket coat hat cap helmet glasses sunglasses shoe "
    "shoes sneaker boot sock glove tie watch"
)
_PARTS = _words(
    "wheel tire engine roof window windshield wing door handle face head hair hand arm leg ear eye "
    "nose mouth neck finger tail paw branch leaf logo letter number"
)
_MOUNTS = _words("horse elephant bike bicycle motorcycle skateboard surfboard snowboard skis ski")
_SEATS = _words("chair sofa couch bench seat")


def robot_relations(subject: str, word: str, target: str) -> Iterator[tuple[str, bool]]:
    """A labelled triplet in the robot's words: each predicate, and whether it is reversed.

    It yields nothing for words that the robot lacks, such as those that geometry supplies.
    """
    predicate, reverse = _meaning(subject, word, target)
    if predicate:
        yield predicate, reverse
        if predicate in _CONVERSES:
            yield _CONVERSES[predicate], not reverse


def as_written(
    predicates: Collection[str], _subject: str, word: str, _target: str
) -> list[tuple[str, bool]]:
    """As `robot_relations`, for a model that learns the data's own `predicates`."""
    return [(word, False)] if word in predicates else []


def _meaning(subject: str, word: str, target: str) -> tuple[str, bool]:
    """People write "on", "in" and "has" for many things; the classes tell which is meant."""
    predicate = _MEANINGS.get(word, "")
    owns, belongs = word in ("has", "with"), predicate == "on" or word == "of"
    if subject in PEOPLE and target in _CLOTHES and (owns or predicate == "in"):
        return "wearing", False
    if subject in _CLOTHES and target in PEOPLE and belongs:
        return "wearing", True
    if target in _PARTS and owns:
        return "attached_to", True
    if subject in _PARTS and belongs and target not in ("street", "road", "table", "desk"):
        return "attached_to", False
    if subject in PEOPLE and target in _MOUNTS and predicate in ("on", "sitting_on"):
        return "riding", False
    if subject in PEOPLE and target in _SEATS and predicate in ("on", "in"):
        return "sitting_on", False
    if subject not in PEOPLE and predicate == "sitting_on":
        return "on", False
    return ("in", True) if word == "contain" else (predicate, False)
