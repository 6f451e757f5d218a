"""The objects of one image as columns: the one form that they have from the model to the graph.

A column that is named as a field of `Node` becomes that field, and no stage in between need know
of it.
"""

# ruff: noqa: RUF009 (`_column` makes a dataclass field)

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sgg_perception.graph import UNKNOWN, Edge, Evidence, Node, SceneGraph

if TYPE_CHECKING:
    from sgg_perception.frame import Frame

Array = NDArray[Any]

SOLID = np.dtype(
    [
        ("valid", bool),
        ("low", np.float64, 3),  # Corners of the axis-aligned box around the visible points.
        ("high", np.float64, 3),
        ("front", np.float64),  # The nearest and furthest point along the direction of view.
        ("back", np.float64),
        ("depth", np.float64),  # The mean depth of the points.
        ("tolerance", np.float64),  # How far off a side of the box may be.
        ("coverage", np.float64),  # The share of the object that has depth.
        ("occluded", np.float64),  # How much further down it may reach, behind something nearer.
        ("support_z", np.float64),  # The height of a level surface that it offers, or NaN.
        ("points", np.float64, (12, 3)),  # A few of its points, to look for it again.
    ],
    align=True,
)
"""An object in 3D."""

_ANY, _EACH = -1, -2
"""The lengths of axes that the model chooses, and that have an entry for each object."""


class _Layout(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    """That of one row."""
    fill: Any

    def blank(self, count: int) -> Array:
        shape = count, *({_ANY: 0, _EACH: count}.get(length, length) for length in self.shape)
        if self.fill is None:
            return np.zeros(shape, self.dtype)
        return np.full(shape, self.fill, self.dtype)

    def check(self, name: str, values: Array, count: int) -> None:
        wanted = count, *(count if length == _EACH else length for length in self.shape)
        fits = values.ndim == len(wanted) and all(
            length in (_ANY, actual) for length, actual in zip(wanted, values.shape, strict=True)
        )
        if not fits or values.dtype.kind != self.dtype.kind:
            raise ValueError(
                f"{name} must be {self.dtype} of shape {wanted}, not {values.dtype} {values.shape}"
            )


def _column(dtype: DTypeLike, *shape: int, fill: Any = None) -> Any:
    """Declare a column. Where it is not given, it holds `fill`, or else zeros."""
    return field(default=None, metadata={"layout": _Layout(np.dtype(dtype), shape, fill)})


@dataclass(frozen=True, eq=False)
class Detections:
    """n objects. `detections[rows]` selects some, by indices or flags, and `+` joins two sets."""

    box: Array = _column(np.float32, 4)
    id: Array = _column(np.intp)
    """Tells the rows apart within one image."""
    label: Array = _column(object, fill=UNKNOWN)
    score: Array = _column(np.float64)
    unknown: Array = _column(bool)
    evidence: Array = _column(np.float64, 3, fill=(1, 0, 0))
    nearest_class: Array = _column(object, fill="")
    source: Array = _column(object, fill="model")
    last_seen_ns: Array = _column(np.int64)
    appearance: Array = _column(np.float32, _ANY)
    """All zeros for an object that has none."""
    soft_mask: Array = _column(np.float32, _ANY, _ANY)
    """All zeros for an object that has none."""

    class_prob: Array = _column(np.float32)
    """The model's probability of `nearest_class`."""
    fixture: Array = _column(bool)
    """Whether it is a part of the building, which other things lie in front of."""
    objectness: Array = _column(np.float32)
    predicate: Array = _column(object, _EACH, fill="")
    """The model's best one for each subject and object."""
    predicate_prob: Array = _column(np.float32, _EACH)
    sure: Array = _column(bool)
    """Whether it reaches its threshold. The others can only keep a track alive."""
    plausible: Array = _column(bool)
    """Whether it is published in spite of its score, if depth shows it standing free."""
    solid: Array = _column(SOLID)
    offsets: Array = _column(np.float32, _ANY, 3)
    """Its points less the camera's origin, and zeros for samples that are not its own."""

    def __post_init__(self) -> None:
        for name, layout in _LAYOUTS.items():
            if (values := getattr(self, name)) is None:
                vars(self)[name] = layout.blank(len(self))
            else:
                layout.check(name, values, len(self))

    @staticmethod
    def from_nodes(nodes: Sequence[Node], edges: Iterable[Edge] = ()) -> Detections:
        """Objects that were found some other way. Each ordered pair keeps its best edge."""
        columns = {}
        for name in _NODE_COLUMNS:
            values = [getattr(node, name) for node in nodes]
            if (sample := next((v for v in values if v is not None), None)) is not None:
                rows = [np.zeros_like(sample) if value is None else value for value in values]
                columns[name] = np.array(rows, _LAYOUTS[name].dtype)
        row_of = {node.id: row for row, node in enumerate(nodes)}
        names, probs = _LAYOUTS["predicate"].blank(len(nodes)), np.zeros((len(nodes),) * 2)
        for edge in sorted(edges, key=lambda edge: edge.score):
            if edge.subject in row_of and edge.object in row_of:
                pair = row_of[edge.subject], row_of[edge.object]
                names[pair], probs[pair] = edge.predicate, edge.score
        return Detections(**columns, predicate=names, predicate_prob=probs)

    def __len__(self) -> int:
        return 0 if self.box is None else len(self.box)

    def __getitem__(self, rows: Array | Sequence[int]) -> Detections:
        rows = np.arange(len(self))[rows]
        columns = {name: getattr(self, name).take(rows, 0) for name in _LAYOUTS}
        return _unchecked(columns | {name: columns[name].take(rows, 1) for name in _PAIR_COLUMNS})

    def __add__(self, other: Detections) -> Detections:
        columns, count = {}, len(self) + len(other)
        for name, layout in _LAYOUTS.items():
            first, second = getattr(self, name), getattr(other, name)
            if name in _PAIR_COLUMNS:
                joined = layout.blank(count).astype(first.dtype)
                joined[: len(self), : len(self)], joined[len(self) :, len(self) :] = first, second
            else:
                # One side may lack a column whose width the model chooses.
                shape = max(first.shape[1:], second.shape[1:])
                joined = np.zeros((count, *shape), first.dtype)
                for rows, values in (np.s_[: len(self)], first), (np.s_[len(self) :], second):
                    if values.size:
                        joined[rows] = values
            columns[name] = joined
        return _unchecked(columns)

    def updated(self, **columns: Array) -> Detections:
        """A copy with these columns replaced. It shares the others."""
        for name, values in columns.items():
            _LAYOUTS[name].check(name, values, len(self))
        return _unchecked({name: getattr(self, name) for name in _LAYOUTS} | columns)

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """The rows."""
        columns = {name: _cells(name, getattr(self, name)) for name in _NODE_COLUMNS}
        rows = zip(*columns.values(), strict=True)
        return tuple(Node(**dict(zip(columns, row, strict=True))) for row in rows)

    def edges(self, least_score: float) -> tuple[Edge, ...]:
        """The model's relations that reach a score."""
        probs = self.predicate_prob.clip(max=1)
        related = (probs >= least_score) & (probs > 0) & ~np.eye(len(self), dtype=bool)
        subjects, objects = (self.id[ends].tolist() for ends in related.nonzero())
        columns = subjects, self.predicate[related].tolist(), objects, probs[related].tolist()
        return tuple(map(Edge._make, zip(*columns, repeat("model"), repeat("image"))))

    def graph(self, frame: Frame, edges: Iterable[Edge] = ()) -> SceneGraph:
        """The rows as they are, as the graph of a frame."""
        return frame_graph(frame, self.nodes, edges)


def frame_graph(frame: Frame, nodes: Iterable[Node], edges: Iterable[Edge]) -> SceneGraph:
    return SceneGraph(
        width=frame.width,
        height=frame.height,
        nodes=tuple(nodes),
        edges=tuple(edges),
        stamp_ns=frame.stamp_ns,
        frame_id=frame.frame_id,
        source=frame.source,
    )


_LAYOUTS: dict[str, _Layout] = {each.name: each.metadata["layout"] for each in fields(Detections)}
_PAIR_COLUMNS = [name for name, layout in _LAYOUTS.items() if _EACH in layout.shape]
_NODE_COLUMNS = [each.name for each in fields(Node) if each.name in _LAYOUTS]


def _unchecked(columns: dict[str, Array]) -> Detections:
    """For columns that come from checked ones."""
    detections = object.__new__(Detections)
    vars(detections).update(columns)
    return detections


def _cells(name: str, values: Array) -> Iterable[Any]:
    """A column's rows, as a `Node` holds them."""
    shape = _LAYOUTS[name].shape
    if _ANY in shape:
        # Copied, so that a node that is remembered does not keep its whole frame's column alive.
        given = values.any(tuple(range(1, values.ndim))).tolist()
        return [
            row.copy() if is_given else None for row, is_given in zip(values, given, strict=True)
        ]
    cells: list[Any] = values.tolist()
    return map(Evidence._make if name == "evidence" else tuple, cells) if shape else cells
