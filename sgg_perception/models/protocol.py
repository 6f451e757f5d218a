"""What the pipeline asks of a scene-graph model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from sgg_perception.frame import Frame


class Regions(NamedTuple):
    """A model's view of one image: n regions. Each field is a numpy array or a torch tensor."""

    boxes: Any
    """n x 4: x0, y0, x1, y1 in pixels of the source image."""
    class_probs: Any
    """n x C, for the known classes. What is left of 1 is background."""
    predicate_probs: Any
    """n x n x P, by subject, then object, if both are objects. The rest is "no relation"."""
    objectness: Any = None
    """n: the probability that a region is an object of any class, known or not."""
    class_logits: Any = None
    """n x C. Only the `energy` method needs them."""
    appearance: Any = None
    """n x D unit vectors. Teaching needs them, and tracking is better with them."""
    masks: Any = None
    """n x m x m: the probability that a pixel shows the object, each stretched over its box."""
    features: Any = None
    """Only the default model gives it: DINOv2's last map, in which teaching looks for examples."""


class SceneModel(Protocol):
    """A class with these members loads by its dotted name. Its constructor gets the `Config`."""

    @property
    def classes(self) -> Sequence[str]: ...

    @property
    def predicates(self) -> Sequence[str]: ...

    def __call__(self, frame: Frame) -> Regions: ...
