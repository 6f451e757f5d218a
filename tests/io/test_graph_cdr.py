import numpy as np
import pytest

from sgg_perception.graph import Edge, Event, Node, SceneGraph
from sgg_perception.io.bags.definitions import GRAPH, typestore
from sgg_perception.io.graph_cdr import graph_to_cdr
from sgg_perception.io.messages import graph_to_message

NODES = Node(1, "cup", 0.9, (1, 2, 3, 4)), Node(7, "Tür", 0.5, (0, 0, 9, 9), position=(1, 2, 3))
EVENTS = Event("appeared", 1, "cup"), Event("relation_added", 1, "cup", "on", 7, "Tür", "metric")


@pytest.mark.parametrize("letters", range(9))  # every alignment of what follows the edges
@pytest.mark.parametrize("count", range(3))
def test_the_bytes_are_those_of_the_message(letters, count):
    edges = (
        Edge(np.int64(1), "x" * letters, 7, np.float32(0.3)),
        Edge(7, "über", 2**32 - 1, 1, "geometry", "metric"),
    )
    store = typestore()
    for events in ((), EVENTS, EVENTS[::-1]):
        graph = SceneGraph(64, 48, NODES[:count], edges[:count], events, 5, "c" * letters, epoch=3)
        message = graph_to_message(graph, store.types)
        assert graph_to_cdr(graph) == store.serialize_cdr(message, GRAPH, little_endian=True)
