"""The examples that a user has given, as one model can use them."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable

import numpy as np

from sgg_perception.detections import Array
from sgg_perception.errors import InputError
from sgg_perception.spelling import composed
from sgg_perception.teaching.labels import clean_label
from sgg_perception.teaching.pictures import colours_agree
from sgg_perception.teaching.store import Example, LessonFile, Role

MAX_EXAMPLES = 2000
_SAME_LOOK = 0.985
_log = logging.getLogger(__name__)


class TaughtObjects:
    """`model` names the space of its appearances. It follows changes by other processes."""

    def __init__(self, path: str, model: str) -> None:
        self.file, self.model = LessonFile(path), model
        self.problem = ""
        """Why the file could not be read. What was read before stays in use."""
        self.examples: tuple[Example, ...] = ()
        """Those that this model can use, as of the last `refresh`."""
        self._revision: tuple[int, ...] | None = None
        self._names: set[str] = set()

    def labels(self) -> dict[str, int]:
        """Each taught label, with its number of examples."""
        return dict(sorted(Counter(example.label for example in self.file.read()).items()))

    def names(self) -> set[str]:
        """The labels that objects can get, as of the last `refresh`."""
        return self._names

    def add(self, lessons: Iterable[tuple[str, Array]], role: Role = "kind") -> list[str]:
        """As `save`, for (label, appearance) examples of which there is no picture."""
        return self.save(
            Example(
                label=clean_label(label),
                role=role,
                model=self.model,
                appearance=np.round(appearance.astype(float), 5).tolist(),
            )
            for label, appearance in lessons
        )

    def save(self, new: Iterable[Example]) -> list[str]:
        """All or none. Returns their labels as stored."""
        labels = []
        with self.file.changing() as examples:
            spellings = {example.label.casefold(): example.label for example in examples}
            looks = list(map(self._look, examples))
            for given in new:
                label = clean_label(given.label)
                labels.append(spellings.setdefault(label.casefold(), label))
                example, look = given.model_copy(update={"label": labels[-1]}), self._look(given)
                for row in reversed(range(len(examples))):
                    if _are_alike(looks[row], look) and _replaces(example, examples[row]):
                        del examples[row], looks[row]
                examples.append(example)
                looks.append(look)
            check_count(len(examples))
            roles = {(example.label, example.role) for example in examples}
            if both := [n for n in labels if {(n, "kind"), (n, "instance")} <= roles]:
                raise InputError(
                    f"{both[0]!r} cannot name both a kind and one particular thing: teach it as "
                    "you did before, or forget it first"
                )
        return labels

    def forget(self, label: str) -> None:
        """Drop a label and its examples. Raises `InputError` if it was never taught."""
        wanted, taught = composed(" ".join(label.split())).casefold(), self.labels()
        if wanted not in map(str.casefold, taught):
            raise InputError(f"{label!r} was not taught; these were: {', '.join(taught) or 'none'}")
        with self.file.changing() as examples:
            examples[:] = [example for example in examples if example.label.casefold() != wanted]

    def refresh(self) -> None:
        """Read the file again if it has changed."""
        revision = self.file.revision()
        if revision == self._revision:
            return
        self._revision = revision
        try:
            stored = self.file.read()
        except InputError as error:
            self.problem = str(error)
            _log.error("%s", error)
            return
        self.problem = ""
        self.examples = tuple(one for one in stored if one.picture or one.model == self.model)
        self._names = {one.label for one in self.examples if one.role != "not"}
        if foreign := {one.label for one in stored} - {one.label for one in self.examples}:
            _log.warning(
                "These labels were taught without pictures, with another model or other "
                "detector_weights, and match nothing until they are taught again: %s",
                ", ".join(sorted(foreign)),
            )

    def _look(self, example: Example) -> dict[str, Array]:
        """Its first vector in each space."""
        spaces = {space: example.vectors_in(space) for space in (self.model, *example.vectors)}
        return {space: vectors[0] for space, vectors in spaces.items() if vectors}


def check_count(examples: int) -> None:
    if examples > MAX_EXAMPLES:
        raise InputError(
            f"at most {MAX_EXAMPLES} examples are kept: teach fewer, or forget a label"
        )


def _are_alike(first: dict[str, Array], second: dict[str, Array]) -> bool:
    pairs = [(first[space], second[space]) for space in first.keys() & second.keys()]
    return bool(pairs) and all(
        a.shape == b.shape and a @ b > _SAME_LOOK * np.sqrt((a @ a) * (b @ b)) for a, b in pairs
    )


def _replaces(new: Example, old: Example) -> bool:
    """Teaching the same look again corrects its name. But "my mug" is still a "mug"."""
    colours = [np.array(one.picture.colour) for one in (new, old) if one.picture]
    if len(colours) == 2 and not colours_agree(*colours):
        return False
    return new.label == old.label or new.role == old.role != "not"
