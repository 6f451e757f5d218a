from dataclasses import replace
from math import sin

from sgg_perception.graph import Node, SceneGraph
from sgg_perception.integration.vision import detections_2d, detections_3d, shown_objects
from sgg_perception.io.bags import typestore
from tests.integration.states import MUG
from tests.world import rooms

TYPES = typestore().types
PLACE = {"position": (0.2, 0.1, 0.8), "size": (0.1, 0.1, 0.1), "position_frame": "map"}
CUP = Node(3, "cup", 0.75, (10, 20, 50, 80), **PLACE)
PERSON, HIDDEN = replace(CUP, id=4, label="person"), replace(CUP, id=5, visible=False)
FLAT = Node(6, "unknown", 0.5, (0, 0, 8, 8), unknown=True)
GRAPH = SceneGraph(640, 480, (CUP, PERSON, HIDDEN, FLAT), stamp_ns=7, frame_id="eye", epoch=1)


def test_2d_detections_are_the_visible_nodes_by_centre_and_size():
    message = detections_2d(GRAPH, TYPES)
    assert [each.id for each in message.detections] == ["3", "4", "6"]
    cup = message.detections[0]
    assert cup.header == message.header and (cup.header.frame_id, cup.header.stamp.nanosec) == (
        "eye",
        7,
    )
    box, (result,) = cup.bbox, cup.results
    assert (box.center.position.x, box.center.position.y, box.size_x, box.size_y) == (
        30,
        50,
        40,
        60,
    )
    assert (result.hypothesis.class_id, result.hypothesis.score) == ("cup", 0.75)


def test_an_untracked_detection_has_no_id():
    assert {each.id for each in detections_2d(replace(GRAPH, epoch=0), TYPES).detections} == {""}


def test_3d_detections_take_the_worlds_oriented_box_where_there_is_one():
    message = detections_3d(GRAPH, {3: MUG}, TYPES)
    cup, person = message.detections
    assert (message.header.frame_id, cup.id, person.id) == ("map", "3", "4")
    assert (cup.bbox.size.x, cup.bbox.center.orientation.z) == (0.12, sin(0.25))
    assert (person.bbox.size.x, person.bbox.center.orientation.w) == (0.1, 1)
    assert cup.results[0].pose.pose == cup.bbox.center


def test_a_node_loses_its_objects_box_when_it_leaves_that_place():
    room = rooms.Room()
    room.watch([*rooms.ROOM, rooms.MUG])
    graph, mug = room.graphs["left"], room.at(rooms.MUG)
    (node,) = (each for each in graph.nodes if each.label == "cup")
    assert shown_objects(graph, "left", room.world)[node.id] == mug
    lifted = replace(graph, nodes=(replace(node, position=(-0.3, 1.4, 1.1)),))
    assert shown_objects(lifted, "left", room.world) == {}
    assert shown_objects(replace(graph, epoch=99), "left", room.world) == {}
    room.world.hold(mug.id)
    assert node.id not in shown_objects(graph, "left", room.world)
