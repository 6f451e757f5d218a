"""What an object looks like, to know it again at another place and to tell it from another."""

from __future__ import annotations

from colorsys import rgb_to_hsv
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sgg_perception.geometry.projection import Array

_HUES = {
    "red": 14,
    "orange": 42,
    "yellow": 70,
    "green": 170,
    "blue": 260,
    "purple": 300,
    "pink": 342,
}
"""The degrees at which each ends."""
COLOURS = (*_HUES, "brown", "black", "grey", "white")
_MOST_VIEWS, _NEW_VIEW = 6, 0.85
_STRANGER, _DOUBTFUL, _ALIKE = 0.1, 0.5, 0.7
"""Cosines of appearances: surely another object, another if the colour says so too, the same."""
_SAME_TINT, _OTHER_TINT = 0.08, 0.2
_SAME_LIGHT, _OTHER_LIGHT = 1.6, 2.8
"""Ratios of brightness. A camera's exposure alone can double it."""
_DARK = 20.0
"""Added to each channel, as the tint of what is nearly black is noise."""


@dataclass(eq=False)
class Look:
    rgb: Array
    views: Array = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """A few unlike appearance vectors. There are none if the model gives none."""

    def learn(self, other: Look, share: float) -> None:
        self.rgb = self.rgb + share * (other.rgb - self.rgb)
        vars(self).pop("colour", None)
        cosine = self.cosine(other)
        if cosine is None and other.views.size:
            self.views = other.views
        elif cosine is not None and cosine < _NEW_VIEW:
            views = np.concatenate([self.views, other.views[:1]])
            if len(views) > _MOST_VIEWS:
                views = np.delete(views, np.triu(views @ views.T, 1).max(0).argmax(), 0)
            self.views = views

    def cosine(self, other: Look) -> float | None:
        """That of the two most alike views, or None if they cannot be compared."""
        if not self.views.size or self.views.shape[1] != other.views.shape[1]:
            return None
        return float((self.views @ other.views.T).max())

    def is_like(self, other: Look) -> bool:
        cosine, (tint, light) = self.cosine(other), self._colour_gaps(other)
        if cosine is None:
            return tint < _SAME_TINT and light < _SAME_LIGHT
        return cosine > _ALIKE and tint < _OTHER_TINT and light < _OTHER_LIGHT

    def is_unlike(self, other: Look) -> bool:
        cosine, (tint, light) = self.cosine(other), self._colour_gaps(other)
        has_other_colour = tint > _OTHER_TINT or light > _OTHER_LIGHT
        if cosine is None:
            return has_other_colour
        return cosine < (_DOUBTFUL if has_other_colour else _STRANGER) or tint > 2 * _OTHER_TINT

    @cached_property
    def colour(self) -> str:
        hue, saturation, value = rgb_to_hsv(*(self.rgb / 255).tolist())
        if value < 0.2:
            return "black"
        if saturation < 0.25:
            return "white" if value > 0.7 else "grey"
        name = next((name for name, end in _HUES.items() if 360 * hue < end), "red")
        return "brown" if name == "orange" and value < 0.65 else name

    def _colour_gaps(self, other: Look) -> tuple[float, float]:
        own, theirs = (self.rgb + _DARK).tolist(), (other.rgb + _DARK).tolist()
        first, second = sum(own), sum(theirs)
        tint = max(abs(a / first - b / second) for a, b in zip(own, theirs, strict=True))
        return tint, max(first / second, second / first)
