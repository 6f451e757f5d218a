"""Parameters, queries, teaching and events, on a running node."""

import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from PIL import Image
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.parameter import parameter_value_to_python
from sgg_perception.srv import FindFreePlaces, FindObjects, Query

from sgg_perception.config import Config
from sgg_perception.errors import SggError
from sgg_perception.io.messages import stamp_from_ns
from sgg_perception.ros.message_types import TYPES
from tests.ros.importable.stand_ins import TABLE
from tests.ros.support import (
    CUP_BOX,
    EVERYTHING,
    OK,
    PATCHES,
    SECOND,
    WARN,
    call,
    image,
    labels,
    listen,
    picture,
    set_parameter,
    wait_for_status,
)


def test_every_setting_is_a_parameter_with_its_description_and_range(live):
    names = list(Config.model_fields)
    request = DescribeParameters.Request(names=names)
    described = call(live, DescribeParameters, "sgg_node/describe_parameters", request).descriptors
    assert [d.description for d in described] == [
        f.description for f in Config.model_fields.values()
    ]
    (span,) = described[names.index("image_size")].integer_range
    assert (span.from_value, span.to_value) == (128, 1600)
    request = GetParameters.Request(names=["model", "method", "classes"])
    values = call(live, GetParameters, "sgg_node/get_parameters", request).values
    assert list(map(parameter_value_to_python, values)) == [PATCHES, "full", []]


@pytest.mark.parametrize(
    ("name", "value", "left"),
    [
        ("unknown_threshold", 1, {"cup", "dining table"}),
        ("classes", ["cup"], {"cup"}),
        ("ignore_classes", "cup, unknown", {"dining table"}),
        ("min_box_size", 50.0, {"dining table"}),
    ],
)
def test_a_live_setting_changes_the_next_graph(live, name, value, left):
    assert set_parameter(live, name, value).successful
    assert labels(live.show(picture())) == left
    default = Config.model_fields[name].default
    assert set_parameter(live, name, "" if default == () else default).successful


def test_an_ignore_mask_hides_the_robots_own_body(live, tmp_path):
    mask = np.zeros((120, 160), np.uint8)
    mask[: CUP_BOX[3], :60] = 255
    Image.fromarray(mask).save(tmp_path / "gripper.png")
    assert set_parameter(live, "ignore_mask", str(tmp_path / "gripper.png")).successful
    assert labels(live.show(picture())) == EVERYTHING - {"cup"}
    assert set_parameter(live, "ignore_mask", "").successful


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("known_threshold", 1.5, "out of range"),
        ("known_threshold", float("nan"), "known_threshold"),
        ("method", "best", "method cannot be 'best'"),
        ("unknown_treshold", 0.5, "the nearest is 'unknown_threshold'"),
        ("image_size", 320, "only while the node is unconfigured"),
        ("ignore_mask", "/no/such/mask.png", "mask.png"),
    ],
)
def test_a_bad_change_is_refused_with_the_reason(live, name, value, reason):
    result = set_parameter(live, name, value)
    assert not result.successful and reason in result.reason
    assert labels(live.show(picture())) == EVERYTHING


def test_max_rate_spaces_the_frames_out(live):
    assert set_parameter(live, "max_rate", 5.0).successful
    started = time.monotonic()
    for _ in range(4):
        live.show(picture())
    assert time.monotonic() - started >= 3 / 5
    assert set_parameter(live, "max_rate", 0.0).successful


def test_a_query_gives_the_matches_and_their_age(live):
    taken = time.time() - 100
    live.show(image(taken))
    answer = live.client.query("unknown", "on", "dining table")
    ((subject, edge, table),) = answer.matches
    assert (subject.unknown, edge.basis, table.label) == (True, "image", "dining table")
    assert 100 <= answer.age <= time.time() - taken
    assert live.client.query("dining table", "on", "cup").matches == []
    assert live.client.query("mug", "on top of", "table").matches[0].subject.label == "cup"


def test_requests_can_be_typed_as_yaml_as_ros2_service_call_takes_them(live):
    live.show(image(10))
    typed = {name: str(value) for name, value in yaml.safe_load("{predicate: on}").items()}
    assert len(call(live, Query, "scene_graph/query", Query.Request(**typed)).matches) == 2
    for kind in (Query, FindObjects, FindFreePlaces):
        assert all(
            yaml.safe_load(name) == name for name in kind.Request.get_fields_and_field_types()
        )


def test_waiting_queries_hold_up_nothing_and_get_the_first_newer_graph(live):
    live.show(image(10))
    client = live.node.create_client(Query, "scene_graph/query")
    live.wait_until(client.service_is_ready)
    request = Query.Request(subject="cup", predicate="on", timeout=100.0)
    request.newer_than.sec = 11
    waiting = [client.call_async(request) for _ in range(3)]
    live.show(image(11))
    assert live.client.query().graph.stamp_ns == 11 * SECOND
    assert not any(future.done() for future in waiting)
    live.show(image(11.1))
    live.wait_until(lambda: all(future.done() for future in waiting))
    for answer in (future.result() for future in waiting):
        assert (answer.graph.header.stamp.nanosec, len(answer.matches)) == (SECOND // 10, 1)


def test_a_query_without_an_answer_says_why(live):
    with pytest.raises(SggError, match="there is no graph"):
        live.client.query(wait=0)
    live.show(image(10))
    with pytest.raises(SggError, match=r"no graph newer than 12\.000 s.*10\.000 s"):
        live.client.query(newer_than_ns=12 * SECOND, wait=0.2)
    with pytest.raises(SggError, match="basis must be"):
        live.client.query(basis="3d")
    with pytest.raises(SggError, match="timeout must be 0 to 600"):
        live.client.query(wait=-1)


@pytest.mark.parametrize(
    ("pattern", "basis", "reason"),
    [
        (("cup", "onn"), "image", "nearest is 'on'"),
        (("cupp",), "image", "nearest is 'cup'"),
        (("cup", "left_of"), "metric", "in the basis image"),
    ],
)
def test_a_query_that_can_never_match_is_refused_without_waiting(live, pattern, basis, reason):
    with pytest.raises(SggError, match=reason):
        live.client.query(*pattern, basis=basis, wait=600)


def test_a_metric_query_without_depth_has_no_answer(live):
    live.show(picture({TABLE: (0, 0, 8, 8)}))
    with pytest.raises(SggError, match="needs depth"):
        live.client.query("cup", "on", basis="metric", wait=0)


def test_a_blind_camera_gives_no_answer_until_it_sees_again(live):
    live.show(picture())
    live.show(np.zeros_like(picture()))
    with pytest.raises(SggError, match=r"the camera is blind: .*black"):
        live.client.query(wait=0)
    live.show(picture())
    assert live.client.query("cup", "on", wait=0).matches


def test_a_driver_that_repeats_one_frame_gives_no_answer(live):
    frozen = image(50)
    with pytest.raises(SggError, match="the camera is blind"):
        for _ in range(30):
            live.show(frozen)
            live.client.query(wait=0)


def test_a_dead_camera_and_a_reset_of_simulated_time_give_no_answer(sgg_node):
    live = sgg_node("-p", "use_sim_time:=true", model=PATCHES, silence_timeout=60.0)

    def set_clock(seconds):
        kind = "rosgraph_msgs/msg/Clock"
        live.send("/clock", kind, TYPES[kind](clock=stamp_from_ns(seconds * SECOND, TYPES)), False)

    def refusal():
        try:
            live.client.query(wait=0)
        except SggError as error:
            return str(error)
        return ""

    live.show(image(100))
    live.wait_until(lambda: set_clock(100) or live.client.query().age == 0)
    live.wait_until(lambda: set_clock(1) or "time was set back to 1.0 s" in refusal())
    live.show(image(1))
    assert refusal() == ""
    assert set_parameter(live, "silence_timeout", 0.5).successful
    live.wait_until(lambda: "has sent no image" in refusal())


def test_events_have_a_topic_of_their_own(live):
    events = listen(live, "scene_graph/events", "sgg_perception/msg/SceneEvent")
    graph = live.show(picture())
    live.wait_until(lambda: len(events) == len(graph.events))
    assert {event.subject_label for event in events if event.kind == "appeared"} == EVERYTHING
    assert {event.epoch for event in events} == {graph.epoch}


def test_an_object_is_taught_listed_and_forgotten_across_a_restart(sgg_node):
    live = sgg_node("-p", "unknown_treshold:=0.5", model=PATCHES)
    assert "the nearest is 'unknown_threshold'" in live.process.log
    graph = live.show(picture())
    (stranger,) = (node for node in graph.nodes if node.unknown)
    with pytest.raises(SggError, match="999"):
        live.client.teach(999, "charger")
    with pytest.raises(SggError, match="epoch 1 is over"):
        live.client.teach(stranger.id, "charger", epoch=1)
    live.client.teach(stranger.id, "charger", graph.epoch)
    assert live.client.query("charger").matches == []
    assert labels(live.show(picture())) == {"cup", "dining table", "charger"}

    restarted = sgg_node(model=PATCHES)
    assert restarted.client.taught() == ["charger"]
    again = restarted.show(picture())
    assert "charger" in labels(again) and again.epoch != graph.epoch
    restarted.client.forget("charger")
    restarted.client.reset()
    assert (restarted.client.taught(), labels(restarted.show(picture()))) == ([], EVERYTHING)


def test_one_thing_is_taught_and_then_refused(sgg_node):
    live = sgg_node(model=PATCHES)
    (stranger,) = (node for node in live.show(picture()).nodes if node.unknown)
    with pytest.raises(SggError, match="epoch must be a whole number"):
        live.client.teach_instance(stranger.id, "my charger", -1)
    live.client.teach_instance(stranger.id, "my charger")
    assert "my charger" in labels(live.show(picture()))
    live.client.teach_not(stranger.id, "my charger")
    assert labels(live.show(picture())) == EVERYTHING


def test_a_damaged_taught_file_shows_in_diagnostics_until_it_is_moved(sgg_node, tmp_path):
    (file := tmp_path / "damaged.json").write_text('{"version": 1, "exam')
    live = sgg_node(model=PATCHES, taught_file=str(file))
    status = wait_for_status(live, "taught objects cannot be read", "node")
    assert status.level == WARN and str(file) in status.message
    file.unlink()
    assert labels(live.show(picture())) == EVERYTHING
    assert wait_for_status(live, "active", "node").level == OK


def test_the_client_loads_no_torch():
    check = "import sys, sgg_perception.ros.client; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
