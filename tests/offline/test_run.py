import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from mcap.writer import CompressionType
from PIL import Image
from rosbags.highlevel import AnyReader

from sgg_perception.io.inputs import read_graphs
from tests.io.bags.test_frames import moving_rgbd
from tests.io.recordings import (
    EPOCH_NS,
    MS,
    colour_stream,
    pack_file,
    scene,
    snapshot,
    write_db3,
    write_mcap,
)
from tests.offline.stand_in import FAIL, SGG, lines, sgg, using


def test_one_command_gives_json_a_picture_and_a_report_and_a_blank_an_empty_graph():
    Image.new("RGB", (64, 48)).save("blank.png")
    result = sgg("run", "photo.png", "blank.png")

    assert result.exit_code == 0
    photo, blank = lines("sgg_output/graphs.jsonl")
    boxes = {node["label"]: node["box"] for node in photo["nodes"]}
    assert boxes == {
        "cup": [20, 40, 44, 70],
        "unknown": [100, 44, 130, 70],
        "dining table": [10, 70, 150, 110],
    }
    assert (blank["source"], blank["width"], blank["nodes"], blank["edges"]) == (
        "blank.png",
        64,
        [],
        [],
    )
    picture = np.array(Image.open("sgg_output/photo.graph.jpg"))
    assert np.abs(picture.astype(int) - scene()).mean() > 5
    assert Path("sgg_output/report.html").is_file()
    assert "2 frames" in result.output
    assert "0.5 cup" in result.output

    assert sgg("run", "photo.png").exit_code == 0
    assert len(lines("sgg_output/graphs.jsonl")) == 2
    assert len(lines("sgg_output_2/graphs.jsonl")) == 1


def test_bad_inputs_get_a_line_each_and_the_rest_are_processed_in_order():
    Path("bad.jpg").write_text("no picture")
    Path("empty.mcap").touch()
    inputs = ["gone.png", "bad.jpg", "ten.mcap", "empty.mcap", "photo.png"]
    result = sgg("run", *inputs, "--jsonl", "out.jsonl", "--stride", "1")

    assert result.exit_code == 1
    assert [line["source"] for line in lines("out.jsonl")] == ["ten.mcap"] * 10 + ["photo.png"]
    for name, cause in [
        ("gone.png", "No such"),
        ("bad.jpg", "not a picture"),
        ("empty.mcap", "empty"),
    ]:
        (line,) = (line for line in result.output.splitlines() if line.startswith(name))
        assert cause in line


def test_standard_output_holds_only_graphs():
    arguments = "run", "ten.mcap", "--jsonl", "-", "--start", "0.2", "--end", "0.7", "--stride", "2"
    result = subprocess.run([*SGG, *arguments, *using()], capture_output=True)
    stamps = [json.loads(line)["stamp_ns"] for line in result.stdout.splitlines()]
    assert stamps == [EPOCH_NS + ms * MS for ms in (200, 400, 600)]


def test_candidates_are_not_cut():
    strict = ("--set", "known_threshold=1", "--set", "unknown_threshold=1")
    sgg("run", "photo.png", "--jsonl", "cut.jsonl", *strict)
    sgg("run", "photo.png", "--jsonl", "all.jsonl", "--candidates", *strict)
    assert [len(lines(name)[0]["nodes"]) for name in ("cut.jsonl", "all.jsonl")] == [0, 3]


def test_every_packing_of_the_same_frames_gives_the_same_graphs():
    bags = [
        "ten.mcap",
        write_mcap(Path("chunks.mcap"), colour_stream(range(10)), compression=CompressionType.ZSTD),
        write_db3(Path("messages.db3"), colour_stream(range(10)), pack_messages=True),
        pack_file(write_db3(Path("file.db3"), colour_stream(range(10)))),
    ]
    runs = []
    for bag in bags:
        assert sgg("run", bag, "--jsonl", "out.jsonl", "--force").exit_code == 0
        runs.append([{**line, "source": ""} for line in lines("out.jsonl")])
    assert len(runs[0][-1]["nodes"]) == 3
    assert runs[1:] == runs[:-1]


def test_photos_of_one_name_get_a_picture_each():
    Path("other").mkdir()
    Image.fromarray(scene()).save("other/photo.jpg")
    sgg("run", "photo.png", "other", "ten.mcap", "--pictures", ".", "--end", "0.15")
    assert sorted(path.name for path in Path().glob("*.jpg")) == [
        "photo.graph.jpg",
        "photo_2.graph.jpg",
        "ten_000000.graph.jpg",
        "ten_000001.graph.jpg",
    ]


@pytest.mark.parametrize("option", ["--jsonl", "--pictures", "--bag", "--report"])
def test_no_output_is_replaced_without_force(tmp_path, option):
    assert sgg("run", "ten.mcap", option, "out").exit_code == 0
    before = snapshot(tmp_path)
    refused = sgg("run", "ten.mcap", option, "out")
    assert refused.exit_code == 1
    assert "--force" in refused.output
    assert snapshot(tmp_path) == before
    assert sgg("run", "ten.mcap", option, "out", "--force").exit_code == 0
    assert snapshot(tmp_path) != before


@pytest.mark.parametrize(
    "arguments",
    [
        "photo.png --jsonl photo.png",
        "photo.png --report link.png",
        ". --jsonl photo.png",
        "drive --bag drive",
        "drive/drive_0.mcap --bag drive",
        "drive --jsonl drive/drive_0.mcap",
        "drive --jsonl drive/metadata.yaml",
        "photo.png --bag .",
        "photo.png --bag notes",
        "photo.png --bag drive",
        "photo.png --bag out --jsonl out/graphs.jsonl",
        "photo.png --params notes/robot.yaml --jsonl notes/robot.yaml",
        "photo.png --jsonl photo.png/out.jsonl",
        "photo.png --jsonl same --report same",
    ],
)
def test_force_never_costs_an_input_and_is_refused_before_the_model_loads(tmp_path, arguments):
    write_mcap(Path("drive/drive_0.mcap"), colour_stream([0]))
    Path("drive/metadata.yaml").touch()
    Path("link.png").symlink_to("photo.png")
    Path("notes").mkdir()
    Path("notes/robot.yaml").write_text("tracking: false")
    before = snapshot(tmp_path)

    result = sgg("run", *arguments.split(), "--force", model="Missing")
    assert result.exit_code == 1
    assert "Missing" not in result.output
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(("source", "cause"), [("ten.mcap", "Missing"), ("gone.mcap", "gone.mcap")])
def test_a_run_that_makes_no_graph_leaves_the_earlier_output(source, cause):
    sgg("run", "photo.png", "--jsonl", "out.jsonl")
    earlier = Path("out.jsonl").read_text()
    result = sgg("run", source, "--jsonl", "out.jsonl", "--force", model="Missing")
    assert (result.exit_code, Path("out.jsonl").read_text()) == (1, earlier)
    assert cause in result.output


def test_a_frame_that_the_model_fails_on_is_lost_alone():
    write_mcap(Path("a.mcap"), colour_stream([0, 1, 2, FAIL, FAIL + 1]))
    result = sgg("run", "a.mcap", "--jsonl", "out.jsonl", "--bag", "out")
    assert result.exit_code == 1
    assert "the model gave up" in result.output
    assert len(lines("out.jsonl")) == len(list(read_graphs(Path("out")))) == 4


def test_a_model_that_never_works_is_given_up():
    write_mcap(Path("a.mcap"), colour_stream(range(50)))
    result = sgg("run", "a.mcap", "--jsonl", "out.jsonl", "--set", "method=energy")
    assert result.exit_code == 1
    assert "stopped, as the model failed on each of 30 frames" in result.output


def test_a_file_that_a_users_model_misses_is_named(monkeypatch):
    monkeypatch.setattr("tests.offline.stand_in.Patches.__call__", lambda *_: np.load("mine.npz"))
    assert "mine.npz" in sgg("run", "photo.png", "--jsonl", "out.jsonl").output


def test_the_written_bag_decodes_with_rclpy_and_from_its_own_definitions():
    serialization = pytest.importorskip("rclpy.serialization")
    from sensor_msgs.msg import CompressedImage
    from sgg_perception.msg import SceneGraph
    from visualization_msgs.msg import MarkerArray

    write_mcap(Path("rgbd.mcap"), moving_rgbd(1))
    assert sgg("run", "rgbd.mcap", "--bag", "out", "--set", "target_frame=map").exit_code == 0
    with Path("out/out.mcap").open("rb") as file:
        data = {c.topic: message.data for _, c, message in make_reader(file).iter_messages()}
    graph = serialization.deserialize_message(data["/scene_graph"], SceneGraph)
    picture = serialization.deserialize_message(
        data["/scene_graph/image/compressed"], CompressedImage
    )
    markers = serialization.deserialize_message(data["/scene_graph/markers"], MarkerArray).markers

    cup = next(node for node in graph.nodes if node.label == "cup")
    assert (graph.header.stamp.sec, graph.width, list(cup.box)) == (
        EPOCH_NS // 10**9,
        160,
        [20, 40, 44, 70],
    )
    assert (cup.position_frame, cup.position.z) == ("map", pytest.approx(1, abs=0.02))
    assert bytes(picture.data[:2]) == b"\xff\xd8"
    (label,) = (m.pose.position for m in markers if m.text.startswith("cup"))
    assert (label.x, label.y) == (cup.position.x, cup.position.y) and label.z > cup.position.z

    with AnyReader([Path("out")]) as reader:  # knows only what the bag embeds, as Foxglove does
        connection, _, raw = next(reader.messages())
        embedded = reader.deserialize(raw, connection.msgtype)
    assert [node.label for node in embedded.nodes] == [node.label for node in graph.nodes]


def test_the_written_bag_has_what_humble_parses_and_keeps_photographs_in_order():
    sgg("run", "ten.mcap", "photo.png", "photo.png", "--bag", "out")
    metadata = yaml.safe_load(Path("out/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    for topic in metadata["topics_with_message_count"]:
        assert isinstance(topic["topic_metadata"]["offered_qos_profiles"], str)
        is_stated_once = topic["topic_metadata"]["name"] == "/scene_graph/classes"
        assert topic["message_count"] == (1 if is_stated_once else 12)
    stamps = [graph.stamp_ns for graph in read_graphs(Path("out"))]
    assert stamps == [EPOCH_NS + 100 * MS * n for n in range(10)] + [0, 0]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_leaves_outputs_that_are_whole_and_agree(stop):
    outputs = ["--jsonl", "out.jsonl", "--bag", "out", "--report", "out.html"]
    command = [*SGG, "run", *["ten.mcap"] * 5000, *outputs, *using()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not (Path("out.jsonl").exists() and Path("out.jsonl").stat().st_size):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        process.send_signal(stop)
        assert "Interrupted" in process.stderr.read()
    assert process.returncode == 130
    frames = len(lines("out.jsonl"))
    assert 0 < frames < 50_000
    with AnyReader([Path("out")]) as reader:
        topics = [connection.topic for connection, _, _ in reader.messages()]
    assert {topics.count(topic) for topic in topics if not topic.endswith("classes")} == {frames}
    assert f'"frameCount":{frames},' in Path("out.html").read_text()


def test_a_repeated_stamp_does_not_shift_the_written_bag_against_its_source():
    entries = [(topic, n, image) for n, (topic, _, image) in enumerate(colour_stream([0, 1, 1, 2]))]
    sgg("run", write_mcap(Path("a.mcap"), entries), "--bag", "out")
    with AnyReader([Path("out")]) as reader:
        times = [time for c, time, _ in reader.messages() if c.topic == "/scene_graph"]
    assert [time - EPOCH_NS for time in times] == [0, 100 * MS, 100 * MS + 1, 200 * MS]


def test_the_longest_file_name_gets_a_picture():
    Path("long").mkdir()
    Image.fromarray(scene()).save(f"long/{'椅' * 83}.jfif", "JPEG")
    assert sgg("run", "long", "--pictures", "out").exit_code == 0
    assert [path.name for path in Path("out").iterdir()] == [f"{'椅' * 76}.graph.jpg"]
