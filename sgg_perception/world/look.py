"""What an object looks like, to know it again at another place and to tell it from another."""

from __future__ import annotations

from colorsys import rgb_to_hsv
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.teaching.colour_gaps import colour_gaps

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
SKETCH = 256
_MOST_VIEWS, _NEW_VIEW = 6, 0.85
_STRANGER, _DOUBTFUL, _ALIKE = 0.1, 0.5, 0.7
"""Cosines of appearances: surely another object, another if the colour says so too, the same."""
_SAME_TINT, _OTHER_TINT = 0.08, 0.2
_SAME_LIGHT, _OTHER_LIGHT = 1.6, 2.8
"""Ratios of brightness. A camera's exposure alone can double it."""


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
            self._keep(other.views)
        elif cosine is not None and cosine < _NEW_VIEW:
            views = np.concatenate([self.views, other.views[:1]])
            if len(views) > _MOST_VIEWS:
                views = np.delete(views, np.triu(views @ views.T, 1).max(0).argmax(), 0)
            self._keep(views)

    def cosine(self, other: Look) -> float | None:
        """That of the two most alike views, or None if they cannot be compared."""
        if not self.views.size or self.views.shape[1] != other.views.shape[1]:
            return None
        return float((self.views @ other.views.T).max())

    @cached_property
    def sketch(self) -> Array:
        """Its views as one short unit vector, or zeros. Cosines of these are off by about 0.03."""
        total = self.views.sum(0)
        folded = np.bincount(np.arange(len(total)) % SKETCH, total * _signs(len(total)), SKETCH)
        return np.asarray(folded / (np.linalg.norm(folded) + 1e-9), np.float32)

    def is_like(self, other: Look) -> bool:
        return bool(_are_alike(self.cosine(other) or 0.0, *self._colour_gaps(other)))

    def are_like(self, cosines: Array, colours: Array) -> Array:
        """As `is_like`, for n cosines and n x 3 colours."""
        return np.asarray(_are_alike(cosines, *colour_gaps(self.rgb.tolist(), colours.T)))

    def has_colour_of(self, other: Look) -> bool:
        return bool(_are_alike(0.0, *self._colour_gaps(other)))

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

    def _keep(self, views: Array) -> None:
        self.views = views
        vars(self).pop("sketch", None)

    def _colour_gaps(self, other: Look) -> tuple[float, float]:
        tint, light = colour_gaps(self.rgb.tolist(), other.rgb.tolist())
        return float(tint), float(light)


@cache
def _signs(count: int) -> Array:
    """Numbers that are added up with random signs keep their inner products, on average."""
    return np.random.default_rng(0).choice((-1.0, 1.0), count)


def _are_alike(cosine: float | Array, tint: float | Array, light: float | Array) -> bool | Array:
    """The colour alone decides where the cosine is 0, for want of an appearance."""
    by_colour = (cosine == 0) & (tint < _SAME_TINT) & (light < _SAME_LIGHT)
    return by_colour | ((cosine > _ALIKE) & (tint < _OTHER_TINT) & (light < _OTHER_LIGHT))
