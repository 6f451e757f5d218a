"""The self-check: whether each example is recognised by the others."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from sgg_perception.config.stages import SceneSettings
from sgg_perception.spelling import counted
from sgg_perception.teaching.matching import Matchers, lifted, matchers_for
from sgg_perception.teaching.store import Example

_MOST_FOLDS = 10


def left_out_names(
    examples: Sequence[Example], appearances: str, descriptors: str, settings: SceneSettings
) -> list[str]:
    """The label that each example is published with when it is not taught, or else ""."""
    counts: Counter[tuple[str, str]] = Counter()
    folds = []
    for example in examples:
        folds.append(counts[example.label, example.role] % _MOST_FOLDS)
        counts[example.label, example.role] += 1
    # A label's only example stays taught while the others are left out, which may resemble it.
    folds = [
        fold if counts[one.label, one.role] > 1 else _MOST_FOLDS
        for one, fold in zip(examples, folds, strict=True)
    ]
    names = [""] * len(examples)
    for fold in set(folds):
        others = [one for one, own in zip(examples, folds, strict=True) if own != fold]
        matchers = matchers_for(others, appearances, descriptors)
        for row in np.flatnonzero(np.equal(folds, fold)):
            names[row] = _name(examples[row], matchers, settings)
    return names


def _name(example: Example, matchers: Matchers, settings: SceneSettings) -> str:
    likeness = {"": 0.0}
    for (space, length), matcher in matchers.items():
        for shown in example.vectors_in(space)[:1]:
            if len(shown) == length:
                match = matcher.as_instances if example.role == "instance" else matcher.as_kinds
                for label, own in match(shown[None]).items():
                    likeness[label] = max(likeness.get(label, 0), float(own[0]))
    label, threshold = max(likeness, key=likeness.__getitem__), settings.taught_threshold
    confidence = lifted(np.array(example.confidence), np.array(likeness[label]), threshold)
    is_published = confidence >= settings.threshold(False, "taught")
    return label if likeness[label] >= threshold and is_published else ""


def verdicts(
    examples: Sequence[Example], names: Sequence[str], labels: Collection[str]
) -> Iterator[str]:
    """Some sentences on each of `labels`, given the `left_out_names` of the examples."""
    results = list(zip(examples, names, strict=True))
    for label in sorted(labels):
        own = [name for one, name in results if one.label == label and one.role != "not"]
        negative = [name for one, name in results if one.label == label and one.role == "not"]
        parts = [counted(len(own), "example")] if own else []
        parts += [counted(len(negative), "negative example")] if negative else []
        line = f"{label}: {' and '.join(parts)}."
        if len(own) > 1:
            line += f" When each is left out, {own.count(label)} of {len(own)} are found."
        elif own:
            line += " One example cannot be checked: teach more, from other sides."
        for other, count in Counter(name for name in own if name not in ("", label)).most_common():
            line += f" {count} {'is' if count == 1 else 'are'} taken for {other}."
        others = (
            one.label for one, name in results if name == label != one.label and one.role != "not"
        )
        for other, count in Counter(others).most_common():
            line += f" It is given to {count} of the examples of {other}."
        if wrong := negative.count(label):
            line += f" It is given to {wrong} of its negative examples, when they are left out."
        yield line
