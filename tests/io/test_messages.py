import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgg_perception.graph import Edge, Event, Evidence, Node, SceneGraph
from sgg_perception.io.bags import typestore
from sgg_perception.io.messages import graph_from_message, graph_to_message, image_to_message
from sgg_perception.sensors.encodings import decode_image

ids = st.integers(0, 2**32 - 1)
stamps = st.integers(0, 2**31 * 10**9 - 1)
shares = st.floats(0, 1, width=32)
lengths = st.floats(-1e4, 1e4, width=32)
vectors = st.tuples(lengths, lengths, lengths)
names = st.text(st.characters(codec="utf-8", min_codepoint=1), min_size=1, max_size=6)
bases = st.sampled_from(["image", "metric"])


def nodes_with(place):
    return st.builds(
        Node,
        id=ids,
        label=names,
        score=shares,
        box=st.tuples(lengths, lengths, lengths, lengths),
        unknown=st.booleans(),
        evidence=st.builds(Evidence, shares, shares, shares),
        nearest_class=names,
        source=st.sampled_from(["model", "taught", "surface"]),
        position=place,
        size=place,
        position_frame=names,
        visible=st.booleans(),
        last_seen_ns=stamps,
    )


def few(elements):
    return st.lists(elements, max_size=3).map(tuple)


graphs = st.builds(
    SceneGraph,
    width=ids,
    height=ids,
    nodes=few(nodes_with(vectors) | nodes_with(st.none())),
    edges=few(st.builds(Edge, ids, names, ids, shares, st.just("geometry"), bases)),
    events=few(
        st.builds(Event, st.just("gone"), ids, names)
        | st.builds(Event, st.just("relation_added"), ids, names, names, ids, names, bases)
    ),
    stamp_ns=stamps,
    frame_id=names,
    epoch=st.integers(0, 2**64 - 1),
)


@pytest.fixture(scope="module", params=["rosbags", "rclpy"])
def wire(request):
    """One library's types, and a function that sends its message to the other as bytes."""
    serialization = pytest.importorskip("rclpy.serialization")
    from sgg_perception.ros.message_types import TYPES

    store = typestore()

    def to_rclpy(message):
        name = message.__msgtype__
        return serialization.deserialize_message(
            bytes(store.serialize_cdr(message, name)), TYPES[name]
        )

    def to_rosbags(message):
        name = f"{type(message).__module__.partition('.')[0]}/msg/{type(message).__name__}"
        return store.deserialize_cdr(serialization.serialize_message(message), name)

    return (store.types, to_rclpy) if request.param == "rosbags" else (TYPES, to_rosbags)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(graph=graphs)
def test_a_graph_survives_the_wire(wire, graph):
    types, send = wire
    assert graph_from_message(send(graph_to_message(graph, types))) == graph


def test_numpy_numbers_do_not_abort_the_process(wire):
    types, send = wire
    half, one = np.float32(0.5), np.int64(1)
    node = Node(one, "cup", half, (half, half, 4, 6), np.True_, position=(half,) * 3)
    graph = SceneGraph(one, one, (node,), (Edge(one, "on", one, half),), stamp_ns=one)
    message = send(graph_to_message(graph, types))
    assert list(message.nodes[0].centroid) == [2.25, 3.25]
    assert (message.nodes[0].position.z, message.edges[0].score) == (0.5, 0.5)


@pytest.mark.parametrize("jpeg", [False, True])
def test_an_image_keeps_its_colours_and_stamp(wire, jpeg):
    types, send = wire
    rgb = np.full((8, 32, 3), (200, 100, 0), np.uint8)[:, ::2]
    message = send(image_to_message(rgb, 5_000_000_007, "eye", types, jpeg=jpeg))
    assert (message.header.stamp.sec, message.header.stamp.nanosec) == (5, 7)
    np.testing.assert_allclose(decode_image(message, 1), rgb, atol=3 * jpeg)
