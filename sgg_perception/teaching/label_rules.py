"""Which names a user may give to objects."""

from collections.abc import Iterable

from sgg_perception.errors import InputError
from sgg_perception.geometry.placement import SURFACE
from sgg_perception.graph import UNKNOWN
from sgg_perception.spelling import composed, snake_case

MAX_LABEL_LENGTH = 100


def clean_label(label: str) -> str:
    """A label as it is stored. Raises `InputError` for one that cannot be taught."""
    label = composed(" ".join(label.split()))
    if not label or len(label) > MAX_LABEL_LENGTH or not label.isprintable():
        raise InputError(f"a label must be 1 to {MAX_LABEL_LENGTH} printable characters")
    if label.casefold() in (UNKNOWN, SURFACE):
        raise InputError(f"{label!r} is reserved for objects that have no name")
    if label.removeprefix("#").isdigit():
        raise InputError(f"{label!r} cannot be a label, as queries would take it for a node's id")
    return label


class Spellings:
    """Gives "Cell_Phone" the spelling of a known "cell phone", as queries take them for one."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = {snake_case(label): label for label in known}

    def __call__(self, label: str) -> str:
        """A new label is known from then on. Raises `InputError` as `clean_label` does."""
        label = clean_label(label)
        return self._known.setdefault(snake_case(label), label)
