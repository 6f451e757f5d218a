"""A `SceneGraph` message as the bytes that ROS sends and bags hold.

A graph has a thousand edges, and to make a message object of each costs more than all the rest of
a frame's work outside the network. Their layout never changes, so they are packed directly.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from struct import Struct

from sgg_perception.graph import SceneGraph
from sgg_perception.io.bags.definitions import GRAPH, typestore
from sgg_perception.io.messages import event_to_message, graph_to_message

_COUNT = Struct("<I")
_PREAMBLE = 4  # bytes, after which alignment is counted


def graph_to_cdr(graph: SceneGraph) -> bytes:
    store = typestore()
    nodes_alone = graph_to_message(replace(graph, edges=(), events=()), store.types)
    start = store.serialize_cdr(nodes_alone, GRAPH, little_endian=True)[: -2 * _COUNT.size]
    edges = [
        _edge_packer(predicate, source, basis)(subject, object_, score)
        for subject, predicate, object_, score, source, basis in graph.edges
    ]
    data = bytearray().join([start, _COUNT.pack(len(edges)), *edges])
    data += _COUNT.pack(len(graph.events))
    layout = store.get_msgdef("sgg_perception/msg/SceneEvent")
    for event in graph.events:
        message, place = event_to_message(event, graph, store.types), len(data) - _PREAMBLE
        place += -place % _COUNT.size
        data += bytes(_PREAMBLE + layout.getsize_cdr(place, message, store) - len(data))
        layout.serialize_cdr_le(memoryview(data)[_PREAMBLE:], place, message, store)
    return bytes(data)


@lru_cache(maxsize=1024)
def _edge_packer(predicate: str, source: str, basis: str) -> Callable[[int, int, float], bytes]:
    name, origin = _string(predicate), _string(source) + _string(basis)
    pack = Struct(f"<II{len(name)}sf{len(origin)}s").pack
    return lambda subject, object_, score: pack(subject, object_, name, score, origin)


def _string(text: str) -> bytes:
    """With its length, its closing zero, and the padding before the next 32-bit field."""
    data = text.encode() + b"\0"
    return _COUNT.pack(len(data)) + data + bytes(-len(data) % _COUNT.size)
