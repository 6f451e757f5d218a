"""Absolute pass marks for a result of `evaluate`, which make a gate of `sgg eval`."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.spelling import snake_case

_ROUNDING = 1e-9  # pycocotools gives a perfect run an AP just under 1.


class PassMark(NamedTuple):
    figure: str
    share: float
    is_upper: bool

    @classmethod
    def parse(cls, text: str, is_upper: bool) -> "PassMark":
        """From "known AP50=0.6" or "known AP50=60%"."""
        figure, _, value = (part.strip() for part in text.rpartition("="))
        try:
            share = float(value.removesuffix("%")) / (100 if value.endswith("%") else 1)
        except ValueError:
            share = -1
        if not figure or not 0 <= share <= 1:
            raise InputError(
                f"{text!r} is no pass mark: write 'known AP50=0.6' or 'known AP50=60%'"
            )
        return cls(figure, share, is_upper)


def missed_marks(result: Mapping[str, Any], marks: Iterable[PassMark]) -> list[str]:
    """A phrase for each mark that is missed. A figure that was not measured misses its mark."""
    figures = dict(result["metrics"])
    for section in ("classes", "predicates"):
        for name, own in result[section].items():
            figures |= {f"{name} {key}": value for key, value in own.items() if key != "support"}
    labels = {snake_case(label): label for label in figures}
    phrases = []
    for figure, share, is_upper in marks:
        if (label := labels.get(snake_case(figure))) is None:
            nearest = get_close_matches(snake_case(figure), labels, n=1, cutoff=0)
            hint = "".join(f" (the nearest is {labels[name]!r})" for name in nearest)
            phrases.append(f"{figure!r} was not measured{hint}")
        elif (figures[label] - share) * (1 if is_upper else -1) > _ROUNDING:
            side = "over" if is_upper else "under"
            phrases.append(f"{label} is {figures[label]:.2%}, {side} {share:.2%}")
    return phrases
