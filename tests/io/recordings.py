"""Small bags for tests, written with the storage libraries and none of our own code."""

import sqlite3
from contextlib import closing
from io import BytesIO

import numpy as np
import zstandard
from mcap.writer import CompressionType, Writer
from PIL import Image
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_HUMBLE)
EPOCH_NS = 1_700_000_000_000_000_000
MS = 1_000_000
COLOUR = "/camera/color/image_raw"
DEPTH = "/camera/aligned_depth_to_color/image_raw"
INFO = "/camera/color/camera_info"


def make(kind, **fields):
    package, name = kind.split("/")
    return STORE.types[f"{package}/msg/{name}"](**fields)


def header(ms, frame_id="optical"):
    sec, nanosec = divmod(EPOCH_NS + ms * MS, 10**9)
    stamp = make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/Header", stamp=stamp, frame_id=frame_id)


def scene(number=0, width=160, height=120):
    """A red cup and a green stranger on a blue table. The first pixel holds `number`."""
    rgb = np.full((120, 160, 3), 90, np.uint8)
    rgb[70:110, 10:150] = (0, 0, 255)
    rgb[40:70, 20 + number % 20 : 44 + number % 20] = (255, 0, 0)
    rgb[44:70, 100:130] = (0, 255, 0)
    rgb[0, 0] = number % 256
    return np.array(Image.fromarray(rgb).resize((width, height), Image.NEAREST))


def image(pixels, ms, encoding="rgb8", frame_id="optical"):
    return make(
        "sensor_msgs/Image",
        header=header(ms, frame_id),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=0,
        step=pixels[0].nbytes,
        data=np.frombuffer(pixels.tobytes(), np.uint8),
    )


def jpeg(pixels, ms):
    file = BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=95)
    data = np.frombuffer(file.getvalue(), np.uint8)
    return make("sensor_msgs/CompressedImage", header=header(ms), format="jpeg", data=data)


def depth(millimetres, ms, frame_id="optical"):
    return image(np.full((120, 160), millimetres, np.uint16), ms, "16UC1", frame_id)


def camera_info(ms, frame_id="optical"):
    roi = {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False}
    return make(
        "sensor_msgs/CameraInfo",
        header=header(ms, frame_id),
        height=120,
        width=160,
        distortion_model="plumb_bob",
        d=np.zeros(5),
        k=np.array([100.0, 0, 80, 0, 100, 60, 0, 0, 1]),
        r=np.eye(3).ravel(),
        p=np.array([100.0, 0, 80, 0, 0, 100, 60, 0, 0, 0, 1, 0]),
        binning_x=0,
        binning_y=0,
        roi=make("sensor_msgs/RegionOfInterest", **roi),
    )


def transform(parent, child, x, ms):
    pose = make(
        "geometry_msgs/Transform",
        translation=make("geometry_msgs/Vector3", x=x, y=0.0, z=0.0),
        rotation=make("geometry_msgs/Quaternion", x=0.0, y=0.0, z=0.0, w=1.0),
    )
    stamped = make(
        "geometry_msgs/TransformStamped",
        header=header(ms, parent),
        child_frame_id=child,
        transform=pose,
    )
    return make("tf2_msgs/TFMessage", transforms=[stamped])


def colour_stream(numbers, topic=COLOUR):
    """Entries of (topic, milliseconds, message) at 10 Hz."""
    return ((topic, 100 * number, image(scene(number), 100 * number)) for number in numbers)


def _serialized(message, pack):
    data = bytes(STORE.serialize_cdr(message, message.__msgtype__))
    return zstandard.compress(data) if pack else data


def write_mcap(path, entries, *, pack_messages=False, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        writer = Writer(file, **{"compression": CompressionType.NONE, **options})
        writer.start(profile="ros2")
        channels = {}
        for topic, ms, message in entries:
            if topic not in channels:
                definition, _ = STORE.generate_msgdef(message.__msgtype__, ros_version=2)
                schema = writer.register_schema(message.__msgtype__, "ros2msg", definition.encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            time_ns = EPOCH_NS + ms * MS
            data = _serialized(message, pack_messages)
            writer.add_message(channels[topic], time_ns, data, time_ns)
        writer.finish()
    return path


def fill_db3(database, entries, pack_messages=False):
    database.executescript("""
        CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data);
        CREATE INDEX timestamp_idx ON messages (timestamp ASC);
    """)
    topics = {}
    for topic, ms, message in entries:
        if topic not in topics:
            row = (topic, message.__msgtype__)
            topics[topic] = database.execute(
                "INSERT INTO topics VALUES(NULL,?,?,'cdr')", row
            ).lastrowid
        row = (topics[topic], EPOCH_NS + ms * MS, _serialized(message, pack_messages))
        database.execute("INSERT INTO messages VALUES(NULL,?,?,?)", row)
    database.commit()


def write_db3(path, entries, *, pack_messages=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        fill_db3(database, entries, pack_messages)
    return path


def pack_file(path):
    packed = path.with_name(f"{path.name}.zstd")
    packed.write_bytes(zstandard.compress(path.read_bytes()))
    path.unlink()
    return packed


def snapshot(folder):
    """Everything in a folder, to show that reading changed nothing."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(path, path.stat().st_mtime_ns, path.read_bytes()) for path in files]
