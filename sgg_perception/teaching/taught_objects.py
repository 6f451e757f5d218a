"""The examples that a user has given, as one model can use them."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from sgg_perception.detections import Array
from sgg_perception.errors import InputError
from sgg_perception.spelling import snake_case
from sgg_perception.teaching.example_pictures import colours_agree
from sgg_perception.teaching.label_rules import Spellings, clean_label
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
        self.classes: Sequence[str] = ()
        """The model's own, whose spelling a new label takes."""
        self._revision: tuple[int, ...] | None = None
        self._names: set[str] = set()

    def labels(self) -> dict[str, int]:
        """Each taught label, with its number of examples."""
        return dict(sorted(Counter(example.label for example in self.file.read()).items()))

    def names(self) -> set[str]:
        """The labels that objects can get, as of the last `refresh`."""
        return self._names

    def current_names(self) -> list[str]:
        """As `names`, but of the file as it is now. Any thread may ask."""
        if self.file.revision() != self._revision:
            with suppress(InputError):  # a damaged file leaves the earlier labels
                return sorted(_names(self._usable(self.file.read())))
        return sorted(self._names)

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
            spelt = Spellings([*self.classes, *(example.label for example in examples)])
            looks = list(map(self._look, examples))
            for given in new:
                labels.append(spelt(given.label))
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
        wanted, taught = snake_case(label), self.labels()
        if wanted not in map(snake_case, taught):
            raise InputError(f"{label!r} was not taught; these were: {', '.join(taught) or 'none'}")
        with self.file.changing() as examples:
            examples[:] = [one for one in examples if snake_case(one.label) != wanted]

    def refresh(self) -> None:
        """Read the file again if it has changed."""
        revision = self.file.revision()
        if revision == self._revision:
            return
        try:
            stored = self.file.read()
        except InputError as error:
            self.problem, self._revision = str(error), revision
            _log.error("%s", error)
            return
        self.problem = ""
        self.examples = self._usable(stored)
        self._names, self._revision = _names(self.examples), revision
        if foreign := {one.label for one in stored} - {one.label for one in self.examples}:
            _log.warning(
                "These labels were taught without pictures, with another model or other "
                "detector_weights, and match nothing until they are taught again: %s",
                ", ".join(sorted(foreign)),
            )

    def _usable(self, examples: Iterable[Example]) -> tuple[Example, ...]:
        return tuple(one for one in examples if one.picture or one.model == self.model)

    def _look(self, example: Example) -> dict[str, Array]:
        """Its first vector in each space."""
        spaces = {space: example.vectors_in(space) for space in (self.model, *example.vectors)}
        return {space: vectors[0] for space, vectors in spaces.items() if vectors}


def check_count(examples: int) -> None:
    if examples > MAX_EXAMPLES:
        raise InputError(
            f"at most {MAX_EXAMPLES} examples are kept: teach fewer, or forget a label"
        )


def _names(examples: Iterable[Example]) -> set[str]:
    return {one.label for one in examples if one.role != "not"}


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
