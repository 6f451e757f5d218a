import numpy as np
import pytest
from mcap.writer import Writer
from rosbags import rosbag1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from sgg_perception import Config
from sgg_perception.io.inputs import read_frames
from tests.io.bags.test_frames import moving_rgbd
from tests.io.recordings import EPOCH_NS, MS, STORE, scene
from tests.sensors import encoders


def write(path, encoding, schema_name, profile="ros2"):
    with path.open("wb") as file:
        writer, channels = Writer(file), {}
        writer.start(profile=profile)
        for topic, ms, message in moving_rgbd(2):
            kind, time_ns = message.__msgtype__, EPOCH_NS + ms * MS
            if topic not in channels:
                name = schema_name(kind)
                schema = 0 if name is None else writer.register_schema(name, "", b"")
                channels[topic] = writer.register_channel(topic, encoding, schema)
            data = STORE.serialize_cdr(message, kind)
            data = STORE.cdr_to_ros1(data, kind) if encoding == "ros1" else data
            writer.add_message(channels[topic], time_ns, bytes(data), time_ns)
        writer.finish()
    return path


@pytest.mark.parametrize(
    ("encoding", "schema_name", "profile"),
    [
        ("cdr", lambda _: None, "ros2"),
        ("cdr", lambda _: "", "ros2"),
        ("cdr", lambda kind: None if "Image" in kind else kind, "ros2"),
        ("cdr", lambda kind: kind.replace("/msg", ""), ""),
        ("ros1", lambda kind: kind.replace("/msg", ""), "ros1"),
    ],
    ids=["no schemas", "empty schemas", "some schemas", "short names", "ROS 1"],
)
def test_any_mcap_of_camera_messages_is_read(encoding, schema_name, profile, tmp_path):
    path = write(tmp_path / "a.mcap", encoding, schema_name, profile)
    _, frame = read_frames(path, Config(target_frame="map"))
    assert (frame.rgb == scene(1)).all()
    assert (frame.depth[0, 0], frame.intrinsics.fx, frame.pose[0, 3]) == (2, 100, 1.5)


def test_another_encoding_is_named_with_its_topics(tmp_path):
    path = write(tmp_path / "a.mcap", "protobuf", lambda _: "foxglove.RawImage", "")
    (error,) = read_frames(path, Config())
    assert "/camera/color/image_raw (foxglove.RawImage, in protobuf" in str(error)


def test_ros_1_video_packets_are_read_by_the_bags_own_definition(tmp_path):
    store, kind = get_typestore(Stores.ROS1_NOETIC), "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
    fields = "Header header\nuint8[] data\nint32 img_width\nint32 img_height\nstring encoding"
    store.register(get_types_from_msg(fields, kind))
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        connection = writer.add_connection("/image/ffmpeg", kind, typestore=store)
        for second, packet in enumerate(encoders.packets("libx264", [scene(), scene()]), 1):
            stamp = store.types["builtin_interfaces/msg/Time"](second, 0)
            header = store.types["std_msgs/msg/Header"](0, stamp, "optical")
            message = store.types[kind](header, encoders.octets(packet), 160, 120, "libx264")
            writer.write(connection, second * 10**9, store.serialize_ros1(message, kind))
    _, frame = read_frames(tmp_path / "a.bag", Config())
    assert frame.stamp_ns == 2 * 10**9 and np.abs(frame.rgb.astype(int) - scene()).mean() < 4
