from dataclasses import replace

import cv2
import numpy as np
import pytest

from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.io.bags import typestore
from sgg_perception.viz.canvas import Canvas
from sgg_perception.viz.markers import graph_to_markers
from sgg_perception.viz.overlay import draw_graph
from sgg_perception.viz.style import UNKNOWN_COLOUR, key_edges

TABLE = Node(7, "dining table", 0.9, (40, 260, 600, 460))
CUP = Node(3, "cup", 0.8, (100, 180, 180, 280))
STRANGER = Node(5, "unknown", 0.7, (400, 170, 500, 280), unknown=True)
DESK = SceneGraph(640, 480, (TABLE, CUP, STRANGER), (Edge(5, "on", 7, 0.8),))


def grey(width=640, height=480):
    return np.full((height, width, 3), 128, np.uint8)


@pytest.mark.parametrize("scale", [0.5, 1, 6])
def test_only_the_unknown_object_is_pink_at_any_size(scale):
    image = grey(int(640 * scale), int(480 * scale))
    image.flags.writeable = False
    picture = draw_graph(image, DESK)

    pink = cv2.inRange(picture, np.subtract(UNKNOWN_COLOUR, 20), np.add(UNKNOWN_COLOUR, 20))
    x, y, width, height = np.divide(cv2.boundingRect(pink), scale)
    assert (x, y + height) == pytest.approx((400, 280), abs=5)
    assert 135 < y < 160, "its label stands above it, and grows with the picture"
    assert 100 <= width < 190


@pytest.mark.parametrize("scale", [0.5, 1])
def test_an_object_with_a_mask_is_tinted_only_within_it(scale):
    triangle = replace(STRANGER, box=(100, 100, 400, 400), soft_mask=np.tri(28, dtype=np.float32))
    picture = draw_graph(grey(int(640 * scale), int(480 * scale)), replace(DESK, nodes=(triangle,)))
    near, far = int(180 * scale), int(320 * scale)
    assert picture[far, near, 0] > 150 and (picture[near, far] == 128).all()


@pytest.mark.parametrize(("width", "height"), [(1, 1), (1, 4), (4, 1), (3, 1), (1, 3), (9, 9)])
def test_a_patch_of_a_few_pixels_is_tinted_like_any_other(width, height):
    canvas, box = Canvas(grey(), np.zeros((0, 4))), np.array([5, 5, 5 + width, 5 + height])
    canvas.tint(box, (0, 100, 200), 0.5)
    assert (canvas.pixels[5 : 5 + height, 5 : 5 + width] == (64, 114, 164)).all()
    canvas.shade(box, np.ones((height, width), bool), (1, 2, 3), 0.5)
    assert tuple(canvas.pixels[5, 5]) == (1, 2, 3)


def test_remembered_objects_and_their_relations_are_not_drawn():
    unseen = replace(DESK, nodes=(TABLE, replace(STRANGER, visible=False)))
    assert (draw_graph(grey(), unseen) == draw_graph(grey(), SceneGraph(640, 480, (TABLE,)))).all()
    assert (draw_graph(grey(), SceneGraph(640, 480)) == 128).all()


@pytest.mark.parametrize("size", [(1, 1), (9, 700), (160, 120), (640, 480)])
def test_labels_of_a_crowd_stay_inside_and_never_overlap(size, monkeypatch):
    rng, spots, place = np.random.default_rng(0), [], Canvas.place
    monkeypatch.setattr(Canvas, "place", lambda *a, **k: spots.append(place(*a, **k)) or spots[-1])
    corners = np.sort(rng.uniform(-0.1, 1.1, (40, 2, 2)), axis=1) * size
    corners[0] = corners[1] = 5  # no area, and one on the other
    labels = ["cup", "", "two\nlines", "椅子", "long " * 99] * 8
    nodes = tuple(Node(n, labels[n], 0.5, tuple(corners[n].ravel()), n % 3 == 0) for n in range(40))
    edges = tuple(Edge(n, "on", n + 1, 0.5) for n in range(39))
    assert draw_graph(grey(*size), SceneGraph(*size, nodes, edges)).shape == grey(*size).shape

    covered = np.zeros(size[::-1], int)
    placed = [spot.astype(int) for spot in spots if spot is not None]
    for x0, y0, x1, y1 in placed:
        assert min(x0, y0, size[0] - x1, size[1] - y1) >= 0
        covered[y0:y1, x0:x1] += 1
    assert covered.max() <= 1
    assert len(placed) > 25 or size != (640, 480)


def test_the_edges_that_matter_are_contact_then_the_model_then_a_strangers_neighbour():
    measured, said = Edge(3, "on", 7, 0.4, "geometry", "metric"), Edge(7, "holding", 9, 0.9)
    neighbour = Edge(5, "near", 3, 0.5, "geometry")
    noise = [Edge(3, "left_of", 5, 1, "geometry"), Edge(7, "under", 3, 1), Edge(3, "next_to", 9, 1)]
    graph = replace(DESK, edges=(*noise, neighbour, said, measured))
    assert key_edges(graph, 8) == [measured, said, neighbour]
    assert key_edges(graph, 1) == [measured]


def test_markers_replace_the_last_ones_and_show_only_what_has_a_place():
    nodes = [
        replace(node, position=(x, 2.0, 0.7), size=(0.1, 0.2, 0.0), position_frame="map")
        for node, x in ((TABLE, 1.0), (STRANGER, 1.5))
    ]
    graph = replace(DESK, nodes=(*nodes, CUP), edges=(*DESK.edges, Edge(3, "on", 7, 0.9)), epoch=1)
    markers = graph_to_markers(graph, typestore().types).markers

    assert [marker.action for marker in markers] == [3] + [0] * 6
    assert {marker.header.frame_id for marker in markers} == {"map"}
    assert all(0 < m.scale.x < m.scale.z for m in markers if m.text)  # the width of a space
    assert [m.text for m in markers if m.text] == ["dining table #7", "unknown #5", "on"]
    (arrow,) = (marker for marker in markers if marker.ns == "edges")
    assert [point.x for point in arrow.points] == [1.5, 1.0]
    cube = next(marker for marker in markers if (marker.ns, marker.id) == ("nodes", 5))
    assert (cube.pose.position.x, cube.scale.y, cube.color.r) == (1.5, 0.2, 1)
    assert cube.scale.z > 0


@pytest.mark.parametrize(("frame", "axis", "way"), [("map", "z", 1), ("camera", "y", -1)])
def test_a_label_stands_above_its_box_which_foxglove_would_otherwise_hide(frame, axis, way):
    cup = replace(CUP, position=(0, 0, 0), size=(0.1, 0.1, 0.1), position_frame=frame)
    graph = SceneGraph(640, 480, (cup,), frame_id="camera")
    _, _, label = graph_to_markers(graph, typestore().types).markers
    assert way * getattr(label.pose.position, axis) - label.scale.z / 2 == pytest.approx(0.05)
