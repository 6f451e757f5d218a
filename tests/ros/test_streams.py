"""What cameras send, through a real node over DDS."""

import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

from sgg_perception.errors import InputError
from sgg_perception.ros.message_types import TYPES
from sgg_perception.sensors.encodings import decode_image
from tests.ros.importable.stand_ins import BLOCK, CUP, FAIL, flag
from tests.ros.support import (
    CUP_BOX,
    ERROR,
    EVERYTHING,
    IMAGE,
    PATCHES,
    SECOND,
    WARN,
    image,
    labels,
    listen,
    picture,
    wait_for_status,
)


def test_a_graph_carries_its_images_stamp_frame_and_size(live):
    graph = live.show(image(1234.5))
    assert (graph.stamp_ns, graph.frame_id) == (1234_500_000_000, "camera")
    assert (graph.width, graph.height) == (160, 120)
    assert labels(graph) == EVERYTHING
    assert [node.box for node in graph.nodes if node.label == "cup"] == [CUP_BOX]


def test_a_blank_image_gives_an_empty_graph(live):
    graph = live.show(picture({}))
    assert (graph.nodes, graph.edges, graph.width) == ((), (), 160)


def test_one_topic_serves_compressed_and_raw_cameras_in_turn(live):
    assert labels(live.show(image(1, jpeg=True))) == EVERYTHING
    garbage = image(1.1, jpeg=True)
    garbage.data = b"garbage"
    with pytest.raises(InputError, match="not a picture"):
        live.show(garbage)
    assert labels(live.show(image(1.2))) == EVERYTHING


def test_boxes_are_in_source_pixels_when_the_size_changes(live):
    for size, box in [((1280, 720), (900, 100, 1200, 300)), ((720, 1280), (100, 900, 300, 1200))]:
        graph = live.show(picture({CUP: box}, *size))
        assert (graph.width, graph.height) == size
        assert [node.box for node in graph.nodes if node.visible] == [box]


def short_frame():
    message = image(2)
    message.data = message.data[:-1]
    return message


def huge_frame():
    message = image(2)
    message.width, message.height, message.step = 10_000, 8000, 30_000
    return message


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (short_frame(), "needs 57600 bytes, but has 57599"),
        (huge_frame(), "over the limit of 64 megapixels"),
        (image(2, picture(order=FAIL)), "a passing fault"),
    ],
    ids=["short", "huge", "model error"],
)
def test_a_bad_frame_is_counted_and_logged_and_costs_only_itself(live, bad, cause):
    failed, stamps = (
        live.count("failed"),
        listen(live, "scene_graph", "sgg_perception/msg/SceneGraph"),
    )
    with pytest.raises(InputError, match=cause):
        live.show(bad)
    assert live.count("failed") == failed + 1
    assert live.statuses["camera"].level >= WARN and cause in live.statuses["camera"].message
    assert cause in live.process.log
    assert labels(live.show(image(3))) == EVERYTHING
    live.wait_until(lambda: stamps)
    assert [message.header.stamp.sec for message in stamps] == [3]


def test_only_the_newest_frame_waits_for_a_slow_model(live):
    wait_for_status(live, "")
    before = {outcome: live.count(outcome) for outcome in ("received", "processed", "skipped")}
    live.send("image", IMAGE, image(1, picture(order=BLOCK)))
    live.wait_until(flag("blocked").exists)
    for second in range(2, 7):
        live.send("image", IMAGE, image(second))
    live.wait_until(lambda: live.count("received") == before["received"] + 6)
    flag("blocked").unlink()
    live.wait_until(lambda: len(live.graphs) == 2 and live.count("processed") > before["processed"])
    assert [graph.stamp_ns for graph in live.graphs] == [1 * SECOND, 6 * SECOND]
    assert live.count("skipped") == before["skipped"] + 4
    values = live.statuses["camera"].values
    assert float(values["received (Hz)"]) > float(values["processed (Hz)"]) > 0
    assert values["device"] == "abacus" and float(values["decode (ms)"]) >= 0


def test_large_reliable_images_all_arrive(live):
    large = image(0, picture({}, 1280, 720))
    for second in range(1, 11):
        large.header.stamp.sec = second
        assert live.show(large).stamp_ns == second * SECOND


def test_a_looping_bag_starts_a_new_epoch_and_publishing_goes_on(live):
    graphs = [live.show(image(second)) for second in (10, 11, 30, 10, 11)]
    assert all(labels(graph) == EVERYTHING for graph in graphs)
    assert graphs[0].epoch == graphs[1].epoch
    assert graphs[2].epoch != graphs[3].epoch == graphs[4].epoch


def test_an_annotated_image_is_published_while_someone_listens(live):
    overlays = listen(live, "scene_graph/image", IMAGE)
    live.show(image(7))
    live.wait_until(lambda: overlays)
    assert overlays[0].header.stamp.sec == 7
    changed = (decode_image(overlays[0], 1) != picture()).any(axis=2)
    assert changed[CUP_BOX[1] : CUP_BOX[3], CUP_BOX[0]].all() and not changed.all()


def test_qos_follows_late_and_restarted_cameras_and_silence_is_explained(sgg_node):
    live = sgg_node(model=PATCHES, silence_timeout=0.2)
    mistyped = live.node.create_publisher(TYPES[IMAGE], "image_raw", 1)
    status = wait_for_status(live, f"did you mean {live.namespace}/image_raw")
    assert status.level == WARN and f"no image on {live.namespace}/image " in status.message
    assert "scene_graph" not in status.message  # Its own pictures are no camera.
    live.wait_until(lambda: "it has no publisher" in live.process.log)
    live.node.destroy_publisher(mistyped)

    def reliabilities():
        subscriptions = live.node.get_subscriptions_info_by_topic("image")
        return [subscription.qos_profile.reliability for subscription in subscriptions]

    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    for second, qos in enumerate([qos_profile_sensor_data, latched, qos_profile_sensor_data], 1):
        camera = live.node.create_publisher(TYPES[IMAGE], "image", qos)
        camera.publish(image(second))

        def answered(camera=camera, second=second, qos=qos):
            if qos is not latched:
                camera.publish(image(second))
            return any(graph.stamp_ns == second * SECOND for graph in live.graphs)

        live.wait_until(answered)
        live.wait_until(lambda qos=qos: reliabilities() == [qos.reliability])
        live.node.destroy_publisher(camera)
    assert wait_for_status(live, "no image on").level == ERROR


def test_a_clash_of_qos_is_named(sgg_node):
    live = sgg_node(model=PATCHES, silence_timeout=0.2, image_qos="reliable")
    live.node.create_publisher(TYPES[IMAGE], "image", qos_profile_sensor_data)
    status = wait_for_status(live, live.node.get_name())  # which is discovered after its publisher
    assert "reliability best_effort, but image_qos is reliable" in status.message


def test_a_camera_has_its_own_settings(sgg_node):
    own = ["front.image_qos=reliable"]
    live = sgg_node(model=PATCHES, cameras=["front"], per_camera=own, silence_timeout=0.2)
    live.node.create_publisher(TYPES[IMAGE], "front/image", qos_profile_sensor_data)
    wait_for_status(live, "but image_qos is reliable", "front")


def test_cameras_have_their_own_topics_and_state_and_a_dead_one_stalls_nobody(sgg_node):
    live = sgg_node(model=PATCHES, cameras=["front", "dead", "rear"], silence_timeout=0.2)
    graphs = {
        camera: listen(live, f"{camera}/scene_graph", "sgg_perception/msg/SceneGraph")
        for camera in ("front", "rear")
    }
    for count in (1, 2):
        live.send("front/image", IMAGE, image(100 + count / 10))
        live.send("rear/image", IMAGE, image(5 + count / 10, picture({CUP: CUP_BOX})))
        live.wait_until(lambda n=count: all(len(heard) == n for heard in graphs.values()))
    assert {node.label for node in graphs["front"][1].nodes} == EVERYTHING
    assert [node.label for node in graphs["rear"][1].nodes] == ["cup"]
    assert all(first.epoch == second.epoch for first, second in graphs.values())
    assert wait_for_status(live, "/dead/image", "dead").level == WARN
