"""The image of ids, live and in written bags."""

import numpy as np
from rosbags.highlevel import AnyReader

from sgg_perception.io.messages import ids_from_message
from sgg_perception.sensors.stamps import stamp_to_ns
from tests.ros.bags import tenths, write_bag
from tests.ros.support import PATCHES, listen, picture
from tests.ros.test_replay import sgg


def test_a_listener_gets_each_nodes_id_at_its_pixels(live):
    images = listen(live, "scene_graph/masks", "sensor_msgs/msg/Image")
    graph = live.show(picture())
    live.wait_until(lambda: images)
    assert (images[0].encoding, stamp_to_ns(images[0].header.stamp)) == ("32SC1", graph.stamp_ns)
    ids = ids_from_message(images[0])
    assert set(np.unique(ids)) == {-1, *(node.id for node in graph.nodes)}
    (cup,) = (node for node in graph.nodes if node.label == "cup")
    assert ids[int(cup.centroid[1]), int(cup.centroid[0])] == cup.id


def test_replayed_and_offline_runs_write_the_same_masks(tmp_path):
    bag = write_bag(tmp_path / "bag", tenths(3), rgbd=True)
    options = "--jsonl", "-", "--set", f"model={PATCHES}", "--set", "masks=true"
    _, offline = sgg("run", bag, *options, "--bag", tmp_path / "out")
    done, live = sgg("replay", bag, *options)
    assert done.returncode == 0, done.stderr
    masks = [[node["mask"] for graph in run for node in graph["nodes"]] for run in (offline, live)]
    assert len(masks[0]) >= 6 and masks[0] == masks[1]
    with AnyReader([tmp_path / "out"]) as written:
        assert written.topics["/scene_graph/masks"].msgcount == 3
