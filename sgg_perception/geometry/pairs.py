"""Geometric relations as tables over all pairs of nodes, and the edges that they stand for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.graph import Basis, Edge, Node

IMAGE_PREDICATES = ("left_of", "right_of", "above", "below", "near", "far")
NEAR, FAR = -2, -1
"""Their places in the predicates of either basis."""
_LOOSE_SLOPE = 2.0
"""A direction begins within 45 degrees of its axis, and nearly holds within 63."""
_LOOSE_REACH = 1.3
_BOX_JITTER = 0.05


class Pairs(NamedTuple):
    """The geometry of n nodes in one basis."""

    basis: Basis
    predicates: tuple[str, ...]
    holds: Array
    """predicates x n x n, indexed by predicate, subject and object."""
    distances: Array
    """n x n. Where edges are limited, the nearest pairs get them; those at infinity never do."""

    def edges(self, nodes: Sequence[Node], limit: int) -> tuple[list[Edge], Array]:
        """Up to `limit` edges, for whole pairs; and n x n, whether each pair got its edges."""
        counts = self.holds.sum(0)
        counts += counts.T
        first, second = _each_pair(len(nodes))
        order = np.argsort(self.distances[first, second], kind="stable")
        first, second = first[order], second[order]
        counts = counts[first, second]
        is_wanted = self.distances[first, second] < np.inf
        fitting = (is_wanted & (np.cumsum(counts) <= limit)) | (counts == 0)
        pairs = np.column_stack([first[fitting], second[fitting]])
        subjects, objects = pairs.ravel(), pairs[:, ::-1].ravel()
        included = np.zeros(self.distances.shape, bool)
        included[subjects, objects] = True

        chosen, predicates = np.nonzero(self.holds[:, subjects, objects].T)
        subjects, objects = subjects[chosen], objects[chosen]
        ids = np.array([node.id for node in nodes], object)
        scores = np.array([node.score for node in nodes])
        names = np.array(self.predicates, object)[predicates]
        columns = ids[subjects], names, ids[objects], scores[subjects] * scores[objects]
        rows = zip(*(column.tolist() for column in columns), repeat("geometry"), repeat(self.basis))
        build: Any = tuple.__new__  # Three times as fast as Edge(...), which runs Python code.
        return list(map(build, repeat(Edge), rows)), included


class BoxLayout:
    """How the boxes of n nodes lie to each other in the image."""

    def __init__(self, nodes: Sequence[Node], near_rule: str) -> None:
        boxes = np.array([node.box for node in nodes], np.float64).reshape(-1, 4)
        x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
        radii = np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T) / 2
        self._dx, self._dy = x[:, None] - x, y[:, None] - y
        self._sizes = radii[:, None] + radii
        self._reach = radii[:, None] if near_rule == "paper" else self._sizes
        self._distances = np.sqrt(self._dx**2 + self._dy**2)

    def pairs(self) -> Pairs:
        dx, dy, near = self._dx, self._dy, self._distances < self._reach
        across = abs(dx) >= abs(dy)
        left, above = across & (dx < 0), ~across & (dy < 0)
        holds = np.array([left, left.T, above, above.T, near, ~near])
        return Pairs("image", IMAGE_PREDICATES, holds, self._distances)

    def nearly_holds(self) -> Array:
        """Like `Pairs.holds`, but each predicate gets the benefit of the doubt."""
        dx, dy, jitter = self._dx, self._dy, _BOX_JITTER * self._sizes
        left = _LOOSE_SLOPE * (jitter - dx) > abs(dy)
        above = _LOOSE_SLOPE * (jitter - dy) > abs(dx)
        near = self._distances < self._reach * _LOOSE_REACH
        far = self._distances > self._reach / _LOOSE_REACH
        return np.array([left, left.T, above, above.T, near, far])


@lru_cache(maxsize=128)
def _each_pair(count: int) -> tuple[Array, Array]:
    first, second = np.triu_indices(count, 1)
    return first, second
