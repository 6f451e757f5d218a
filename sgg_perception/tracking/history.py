"""What one camera last published, and what has changed since."""

from __future__ import annotations

from collections.abc import Mapping, Set

from sgg_perception.config.stages import SceneSettings
from sgg_perception.geometry import metric
from sgg_perception.geometry.image_plane import with_stated
from sgg_perception.geometry.pairs import IMAGE_PREDICATES, NEAR
from sgg_perception.geometry.projection import Array
from sgg_perception.geometry.scene_relations import Relations
from sgg_perception.graph import Basis, Edge, Event, EventKind, Node
from sgg_perception.tracking.clock import Tick
from sgg_perception.tracking.news import Changes, News
from sgg_perception.tracking.relation_filter import Doubts, SteadyGeometry, SteadyStatements

_SCORE_MARGIN = 0.45
_WEAK_EDGE_SECONDS = 3.0
_DIRECTIONS, _DISTANCES = slice(None, NEAR), slice(NEAR, None)


class History:
    """Steadies each graph's edges, and finds its events."""

    def __init__(self) -> None:
        self.resting: set[tuple[int, int]] = set()
        """The subject and object of each metric `on`."""
        self._nodes: dict[int, Node] = {}
        self._news = News(lingering=_WEAK_EDGE_SECONDS)
        self._stated = SteadyStatements()
        self._image = SteadyGeometry(len(IMAGE_PREDICATES), (_DIRECTIONS, _DISTANCES))
        self._metric = SteadyGeometry(len(metric.PREDICATES), (_DISTANCES,))

    def publish(
        self,
        found: Relations,
        moving: Set[int],
        ended: Mapping[int, EventKind],
        pose: Array | None,
        tick: Tick,
        settings: SceneSettings,
    ) -> tuple[tuple[Edge, ...], tuple[Event, ...]]:
        """The edges to publish, and the events: endings first, so that they replay in order.

        `pose` is the camera's, where that is in a fixed frame.
        """
        before, after = self._nodes, {node.id: node for node in found.nodes}
        self._nodes = after
        stayers = [node for node in found.nodes if node.id in before and node.id not in moving]
        self._news.watch(pose, stayers, tick.now)
        changes: dict[Basis, Changes] = {}
        image, changes["image"] = self._image_edges(found, moving, tick, settings)
        measured, changes["metric"] = self._metric_edges(found, tick, settings)

        def of_edges(kind: EventKind, nodes: Mapping[int, Node]) -> list[Event]:
            return [
                Event(kind, subject, nodes[subject].label, name, other, nodes[other].label, basis)
                for basis, listed in changes.items()
                for (subject, name, other), is_added in listed
                if is_added == (kind == "relation_added")
            ]

        events = (
            *of_edges("relation_removed", before),
            *(Event(ended.get(i, "lost"), i, n.label) for i, n in before.items() if i not in after),
            *(Event("appeared", i, n.label) for i, n in after.items() if i not in before),
            *of_edges("relation_added", after),
        )
        return (*image, *measured), events

    def _image_edges(
        self, found: Relations, moving: Set[int], tick: Tick, settings: SceneSettings
    ) -> tuple[tuple[Edge, ...], Changes]:
        def doubt(edge: Edge) -> float:
            # Between objects at rest, a weak relation that comes or goes is the model wavering.
            is_weak = edge.score < settings.relation_threshold + _SCORE_MARGIN
            at_rest = edge.subject not in moving and edge.object not in moving
            is_false = found.solids is not None and found.solids.disproves(edge, leeway=1)
            return _WEAK_EDGE_SECONDS if is_weak and at_rest and not is_false else 0.0

        visible = {node.id for node in found.nodes if node.visible}
        self._stated.update(found.stated, visible, doubt, tick)
        pairs, nearly = found.image, found.boxes.nearly_holds()
        if found.solids is not None:
            nearly[NEAR] &= ~found.solids.not_near(leeway=1)
        doubts = Doubts(nearly, pairs.holds, found.in_view, found.in_view)
        drawn = self._image.update(found.nodes, pairs, doubts, tick, settings.max_geometric_edges)
        stated = self._stated.published
        changes = self._news.about(stated.keys())
        changes += self._news.among(self._image.changes(pairs.predicates))
        return with_stated(list(stated.values()), drawn), changes

    def _metric_edges(
        self, found: Relations, tick: Tick, settings: SceneSettings
    ) -> tuple[list[Edge], Changes]:
        solids = found.solids
        if solids is None:
            return [], []
        allowed = found.in_view | ~metric.IN_VIEW_ONLY[:, None, None]
        doubts = Doubts(solids.nearly_holds, solids.clearly_holds(), allowed, solids.placed)
        limit = settings.max_geometric_edges
        edges = self._metric.update(found.nodes, solids.pairs(), doubts, tick, limit)
        # Every node lies somewhere to every other, which is no news; what it rests on is.
        rested, self.resting = self.resting, self._metric.pairs_with(metric.ON)
        changes = [((a, "on", b), (a, b) in self.resting) for a, b in sorted(rested ^ self.resting)]
        moves = self._news.among(self._metric.changes(metric.PREDICATES))
        return edges, changes + [change for change in moves if change[0][1] != "on"]
