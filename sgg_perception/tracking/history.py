"""What one camera last published, and what has changed since."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from sgg_perception.graph import Edge, Event, EventKind, Node
from sgg_perception.tracking.clock import Tick
from sgg_perception.tracking.margins import Margins
from sgg_perception.tracking.relations import IMAGE_RIVALS, METRIC_RIVALS, Offer, SteadyEdges


class History:
    """Steadies each graph's edges, and finds its events."""

    def __init__(self) -> None:
        self.nodes: dict[int, Node] = {}
        self._image, self._metric = SteadyEdges(IMAGE_RIVALS), SteadyEdges(METRIC_RIVALS)

    @property
    def resting(self) -> set[tuple[int, int]]:
        """The subject and object of each metric `on`."""
        return {(key[0], key[2]) for key in self._metric.published if key[1] == "on"}

    def publish(
        self,
        nodes: Sequence[Node],
        image_edges: Sequence[Edge],
        metric_edges: Sequence[Edge],
        margins: Margins,
        ended: Mapping[int, EventKind],
        tick: Tick,
        limit: int,
    ) -> tuple[tuple[Edge, ...], tuple[Event, ...]]:
        """The edges to publish, and the events: endings first, so that they replay in order."""
        before, after = self.nodes, {node.id: node for node in nodes}
        self.nodes = after
        visible = {node.id for node in nodes if node.visible}
        image = Offer(image_edges, visible, set(), margins.image)
        metric = Offer(metric_edges, visible, after.keys() - visible, margins.metric)
        image_added, image_removed = self._image.update(image, tick, limit)
        added, removed = self._metric.update(metric, tick, limit)
        events = (
            *_of_edges("relation_removed", image_removed + removed, before),
            *(Event(ended.get(i, "lost"), i, n.label) for i, n in before.items() if i not in after),
            *(Event("appeared", i, n.label) for i, n in after.items() if i not in before),
            *_of_edges("relation_added", image_added + added, after),
        )
        return (*self._image.published.values(), *self._metric.published.values()), events


def _of_edges(kind: EventKind, edges: Sequence[Edge], nodes: Mapping[int, Node]) -> list[Event]:
    return [
        Event(kind, subject, nodes[subject].label, predicate, other, nodes[other].label, basis)
        for subject, predicate, other, _, _, basis in edges
    ]
