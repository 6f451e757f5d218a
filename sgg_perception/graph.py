"""The scene graph: what every stage hands to the next, and what planners receive."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_type_hints

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Floats = NDArray[np.float32]
else:
    Floats = object  # A planner that only reads graphs need not load numpy.

UNKNOWN = "unknown"
"""The label of an object that has no known class."""

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels of the source image."""
Vector = tuple[float, float, float]
Basis = Literal["image", "metric"]
EventKind = Literal["appeared", "gone", "lost", "relation_added", "relation_removed"]


class Evidence(NamedTuple):
    """The open-set inference's belief about a region. The three values sum to 1."""

    known: float
    unknown: float
    background: float


class Mask(NamedTuple):
    """The pixels of an object, as COCO's compressed run lengths."""

    size: tuple[int, int]
    """The height and width of the source image."""
    counts: str

    def pixels(self) -> NDArray[np.bool_]:
        """Height x width."""
        from pycocotools.mask import decode

        pixels: NDArray[np.bool_] = decode(self._asdict()).view(bool)
        return pixels


@dataclass(frozen=True, slots=True)
class Node:
    """One object."""

    id: int
    label: str
    score: float
    """Confidence in 0-1 that the object is there, and is what `label` says."""
    box: Box
    unknown: bool = False
    evidence: Evidence = Evidence(1.0, 0.0, 0.0)  # noqa: RUF009 (it is immutable)
    nearest_class: str = ""
    source: Literal["model", "taught", "surface"] = "model"
    position: Vector | None = None
    """Centre of the visible points, in metres in `position_frame`."""
    size: Vector | None = None
    position_frame: str = ""
    visible: bool = True
    last_seen_ns: int = 0
    appearance: Floats | None = field(default=None, compare=False, repr=False)
    """A unit vector for tracking and teaching. It is never published or saved with a graph."""
    soft_mask: Floats | None = field(default=None, compare=False, repr=False)
    """A small square of probabilities, stretched over `box`. It too stays in the process."""
    mask: Mask | None = field(default=None, repr=False)
    """Only for a visible node, with the setting `masks`."""

    @property
    def centroid(self) -> tuple[float, float]:
        x0, y0, x1, y1 = self.box
        return (x0 + x1) / 2, (y0 + y1) / 2


def published_fields() -> dict[str, Any]:
    """The fields of a `Node` that files and messages may hold, with their types."""
    types = get_type_hints(Node)
    return {each.name: types[each.name] for each in fields(Node) if each.compare}


class Edge(NamedTuple):
    """One relation, read as a sentence: subject predicate object."""

    subject: int
    predicate: str
    object: int
    score: float
    source: Literal["model", "geometry"] = "model"
    basis: Basis = "image"


@dataclass(frozen=True, slots=True)
class Event:
    """A change since the camera's previous graph. The last four fields are for relations."""

    kind: EventKind
    subject: int
    subject_label: str
    predicate: str = ""
    object: int | None = None
    object_label: str = ""
    basis: Basis | None = None


@dataclass(frozen=True, slots=True)
class SceneGraph:
    """What one image shows."""

    width: int
    height: int
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    events: tuple[Event, ...] = ()
    stamp_ns: int = 0
    frame_id: str = ""
    source: str = ""
    epoch: int = 0
    """Ids are comparable within one camera and epoch. 0 means that the frame was not tracked."""
    classes: tuple[str, ...] = field(default=(), compare=False, repr=False)
    """All that its model could have named, taught labels included. Empty if that is not known."""
