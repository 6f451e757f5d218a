"""Recordings of a depth camera, and what real drivers and recorders do to them.

A fault is a function from a `Recording` to another, in which the same things stand in the same
places. `FAULTS` lists them by group. Any one of each group can be mixed, in the groups' order:

    recording = mixed(rendered(things, eyes), ["on its side", "equidistant lens", "RVL depth"])
    frames = read_frames(recording.write(tmp_path / "a.mcap"), Config(target_frame="map"))

Nothing here uses the package's own code.
"""

from dataclasses import dataclass, field, replace
from functools import partial

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tests.geometry.rendering import render
from tests.io.recordings import EPOCH_NS, make, write_mcap
from tests.sensors import encoders

OPTICAL_IN_BODY = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class Take:
    ms: int
    """When it was taken and recorded, after `EPOCH_NS`."""
    rgb: np.ndarray
    depth: np.ndarray
    """Metres."""
    pose: np.ndarray
    """Of the optical frame in `map`."""
    stamp_error_ms: float = 0
    """Of the image and its depth."""


@dataclass(frozen=True)
class Recording:
    takes: tuple
    k: np.ndarray
    d: tuple = (0.0,) * 5
    model: str = "plumb_bob"
    p: np.ndarray | None = None
    info_fields: dict = field(default_factory=dict)
    mount: np.ndarray = field(default_factory=OPTICAL_IN_BODY.copy)
    """Of the optical frame in `camera_link`."""
    frame_id: str = "camera_optical"
    namespace: str = ""
    image_topic: str = "/camera/color/image_raw"
    depth_topic: str = "/camera/aligned_depth_to_color/image_raw"
    encode_image: object = encoders.rgb8
    encode_depth: object = encoders.millimetres
    """It gets the recording too, for a cloud's intrinsics."""
    depth_k: np.ndarray | None = None
    depth_mount: np.ndarray | None = None
    """Of a separate depth camera in the colour camera's optical frame."""
    unstamped: tuple = ()
    """Of "image", "depth" and "tf"."""
    quaternion_length: float = 1.0
    extras: tuple = ()
    """Functions from a take and its header to more (topic, message) pairs."""

    def entries(self):
        """(topic, milliseconds, message), as `write_mcap` takes them. Depth comes 2 ms late."""
        first = self.takes[0].ms
        statics = [self._transform("camera_link", "camera_optical", self.mount, first)]
        if self.depth_mount is not None:
            statics += [self._transform("camera_optical", "depth_optical", self.depth_mount, first)]
        entries = [("/tf_static", first, make("tf2_msgs/TFMessage", transforms=statics))]
        encode_image = self.encode_image()
        for take in self.takes:
            entries += [
                (topic, take.ms + late, m) for topic, late, m in self._of(take, encode_image)
            ]
        entries = [(self.namespace + topic, ms, message) for topic, ms, message in entries]
        return sorted(entries, key=lambda entry: entry[1])

    def write(self, path):
        return write_mcap(path, self.entries())

    def _of(self, take, encode_image):
        def stamped(part, frame_id):
            return header(
                None if part in self.unstamped else take.ms + take.stamp_error_ms, frame_id
            )

        link = take.pose @ np.linalg.inv(self.mount)
        moved = self._transform(
            "map", "camera_link", link, None if "tf" in self.unstamped else take.ms
        )
        yield "/tf", 0, make("tf2_msgs/TFMessage", transforms=[moved])
        colour = stamped("image", self.frame_id)
        info = camera_info(colour, take.rgb.shape, self.k, self.d, self.model, self.p)
        yield "/camera/color/camera_info", 0, replace(info, **self.info_fields)
        yield self.image_topic, 0, encode_image(take.rgb, colour)
        depth = stamped("depth", self.frame_id if self.depth_mount is None else "depth_optical")
        if self.depth_k is not None:
            yield "/camera/depth/camera_info", 1, camera_info(depth, take.depth.shape, self.depth_k)
        yield self.depth_topic, 2, self.encode_depth(take.depth, depth, self)
        for extra in self.extras:
            yield from ((topic, 1, message) for topic, message in extra(take, colour))

    def _transform(self, parent, child, pose, ms):
        return transform(parent, child, pose, ms, self.quaternion_length)


def header(ms, frame_id):
    sec, nanosec = (0, 0) if ms is None else divmod(EPOCH_NS + round(ms * 1e6), 10**9)
    stamp = make("builtin_interfaces/Time", sec=sec, nanosec=nanosec)
    return make("std_msgs/Header", stamp=stamp, frame_id=frame_id)


def transform(parent, child, pose, ms, quaternion_length=1.0):
    turn = Rotation.from_matrix(pose[:3, :3]).as_quat() * quaternion_length
    placed = make(
        "geometry_msgs/Transform",
        translation=make("geometry_msgs/Vector3", **dict(zip("xyz", pose[:3, 3], strict=True))),
        rotation=make("geometry_msgs/Quaternion", **dict(zip("xyzw", turn, strict=True))),
    )
    fields = {"header": header(ms, parent), "child_frame_id": child, "transform": placed}
    return make("geometry_msgs/TransformStamped", **fields)


def camera_info(head, shape, k, d=(0.0,) * 5, model="plumb_bob", p=None):
    return make(
        "sensor_msgs/CameraInfo",
        header=head,
        height=shape[0],
        width=shape[1],
        distortion_model=model,
        d=np.array(d, float),
        k=k.ravel(),
        r=np.eye(3).ravel(),
        p=np.pad(k if p is None else p, ((0, 0), (0, 1))).ravel(),
        binning_x=0,
        binning_y=0,
        roi=region(),
    )


def region(x=0, y=0, width=0, height=0):
    fields = {"x_offset": x, "y_offset": y, "width": width, "height": height, "do_rectify": False}
    return make("sensor_msgs/RegionOfInterest", **fields)


def matrix(fx, fy, cx, cy):
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1.0]])


def rendered(things, eyes, targets=None, period_ms=100, **options):
    """A camera that passes through `eyes`, and looks at `targets` or else at the table."""
    targets = [(0, 1.5, 0.8)] * len(eyes) if targets is None else targets
    frames = [render(things, *view, **options).frame for view in zip(eyes, targets, strict=True)]
    takes = (Take(n * period_ms, f.rgb, f.depth, f.pose) for n, f in enumerate(frames))
    return Recording(tuple(takes), matrix(*frames[0].intrinsics))


def each_take(recording, change, **changes):
    """`change` gives the new fields of a take."""
    takes = tuple(replace(take, **change(take)) for take in recording.takes)
    return replace(recording, takes=takes, **changes)


def turned(recording, quarters):
    """The camera is rolled on its mount, so that the picture turns anticlockwise."""
    for _ in range(quarters):
        (fx, _, cx), (_, fy, cy), _ = recording.k
        roll = np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
        recording = each_take(
            recording,
            lambda t, roll=roll: {
                "rgb": np.rot90(t.rgb),
                "depth": np.rot90(t.depth),
                "pose": t.pose @ roll,
            },
            k=matrix(fy, fx, cy, recording.takes[0].rgb.shape[1] - 1 - cx),
            mount=recording.mount @ roll,
        )
    return recording


def through_lens(recording, model, d, depth_too=True):
    """Raw images. P holds a shorter focal length, as calibration tools write it."""
    k, (height, width) = recording.k, recording.takes[0].rgb.shape[:2]
    pixels = np.indices((width, height), float).T.reshape(-1, 1, 2).copy()
    if model == "equidistant":
        ideal = cv2.fisheye.undistortPoints(pixels, k, np.array(d), P=k)
    else:
        ideal = pixels.copy()
        for _ in range(8):  # Each round corrects by what OpenCV's forward model makes of the last.
            rays = np.dstack([(ideal - k[:2, 2]) / k.diagonal()[:2], np.ones(len(ideal))[:, None]])
            ideal += pixels - cv2.projectPoints(rays, np.zeros(3), np.zeros(3), k, np.array(d))[0]
    sources = ideal.reshape(height, width, 2).astype(np.float32)

    def warped(image):
        return cv2.remap(np.ascontiguousarray(image), sources, None, cv2.INTER_NEAREST)

    if not depth_too:
        recording = replace(recording, depth_topic="/camera/depth_registered/image_rect")
    return each_take(
        recording,
        lambda t: {"rgb": warped(t.rgb), "depth": warped(t.depth) if depth_too else t.depth},
        d=d,
        model=model,
        p=k * [[0.8, 1, 1], [1, 0.8, 1], [1, 1, 1]] if depth_too else k,
    )


def rectified_topic(recording):
    """image_proc's output: K and D describe an image that is not in the bag."""
    k = recording.k * [[1.2, 1, 1], [1, 1.2, 1], [1, 1, 1]]
    topic = "/camera/color/image_rect_color"
    return replace(recording, k=k, p=recording.k, d=(-0.32, 0.1, 0, 0, 0), image_topic=topic)


def separate_depth_camera(recording):
    """It stands 5 cm to the side, turned by 2 degrees, with a wider and coarser view."""
    height, width = (side * 2 // 3 for side in recording.takes[0].depth.shape)
    focal = 0.55 * recording.k[0, 0]
    k, mount = matrix(focal, focal, width / 2, height / 2), np.eye(4)
    mount[:3, :3], mount[0, 3] = Rotation.from_euler("y", 2, degrees=True).as_matrix(), 0.05

    def measured(take):
        points = (encoders.points_of(take.depth, recording)[take.depth > 0] - mount[:3, 3]) @ mount[
            :3, :3
        ]
        u, v = np.rint((points @ k.T)[:, :2] / points[:, 2:]).astype(int).T
        inside = (u >= 0) & (u < width) & (v >= 0) & (v < height)
        depth = np.full((height, width), np.inf, np.float32)
        np.minimum.at(depth, (v[inside], u[inside]), points[inside, 2].astype(np.float32))
        return {"depth": np.where(np.isfinite(depth), depth, 0)}

    return each_take(
        recording,
        measured,
        depth_k=k,
        depth_mount=mount,
        depth_topic="/camera/depth/image_rect_raw",
    )


def half_size_depth(recording):
    k = None if recording.depth_k is None else recording.depth_k * [[0.5], [0.5], [1]]
    return each_take(recording, lambda take: {"depth": take.depth[::2, ::2]}, depth_k=k)


def as_cloud(recording, **layout):
    encode = partial(encoders.cloud, **layout)
    return replace(recording, encode_depth=encode, depth_topic="/camera/points")


def misstated_size(recording, size, calibration, binning):
    """`CameraInfo` states a size and a calibration that are so many times the image's."""
    height, width = recording.takes[0].rgb.shape[:2]
    scale = np.array([[calibration], [calibration], [1]])
    p = recording.k if recording.p is None else recording.p
    fields = {
        "width": width * size,
        "height": height * size,
        "k": (recording.k * scale).ravel(),
        "p": np.pad(p * scale, ((0, 0), (0, 1))).ravel(),
        "binning_x": binning,
        "binning_y": binning,
    }
    return replace(recording, info_fields=fields)


def odd_stamp(recording, error_ms):
    """The middle frame's stamp is off. Transforms for that moment may not exist."""
    odd = recording.takes[len(recording.takes) // 2]
    return each_take(recording, lambda take: {"stamp_error_ms": error_ms * (take is odd)})


def jitter(recording, most_ms=25, seed=0):
    random = np.random.default_rng(seed)
    return each_take(recording, lambda _: {"stamp_error_ms": random.uniform(-most_ms, most_ms)})


def blinded(recording, numbers, spoil):
    """`spoil` is one of `BLINDNESS`. Depth stays good."""
    chosen = [recording.takes[number].ms for number in numbers]
    return each_take(recording, lambda t: {"rgb": spoil(t.rgb) if t.ms in chosen else t.rgb})


def with_extra(recording, extra):
    return replace(recording, extras=(*recording.extras, extra))


def two_clocks(take, _):
    for ms in (take.ms, take.ms - 2000):
        wheel = transform("map", "other_robot", np.eye(4), ms)
        yield "/tf", make("tf2_msgs/TFMessage", transforms=[wheel])


def confidence_map(take, head):
    confidence = np.full(take.rgb.shape[:2], 30, np.float32)
    yield "/camera/color/confidence_map", encoders.raw(confidence, "32FC1", head)


def empty_copies(recording):
    """What `ros2 bag record -a` adds: each transport's copy, also where it cannot encode."""

    def copies(_, head):
        for topic in (
            f"{recording.depth_topic}/compressed",
            f"{recording.image_topic}/compressedDepth",
        ):
            yield from [(topic, encoders.compressed("", b"", head))] * 2

    return with_extra(recording, copies)


def _with(**changes):
    return partial(replace, **changes)


BLINDNESS = {
    "black": lambda rgb: np.random.default_rng(0).integers(0, 9, rgb.shape, np.uint8),
    "white": lambda rgb: np.full_like(rgb, 255),
    "blurred": lambda rgb: cv2.GaussianBlur(np.ascontiguousarray(rgb), (0, 0), max(rgb.shape) / 50),
}
FAULTS = {
    "mount": {
        "on its side": partial(turned, quarters=1),
        "upside down": partial(turned, quarters=2),
        "on its other side": partial(turned, quarters=3),
    },
    "optics": {
        "plumb_bob lens": partial(through_lens, model="plumb_bob", d=(-0.32, 0.1, 0.01, -0.005, 0)),
        "rational lens": partial(
            through_lens, model="rational_polynomial", d=(0.3, 0.02, 0, 0, 0, 0.6, 0.05, 0)
        ),
        "equidistant lens": partial(through_lens, model="equidistant", d=(-0.02, 0.01, 0, 0)),
        "raw colour with rectified depth": partial(
            through_lens, model="plumb_bob", d=(-0.32, 0.1, 0, 0, 0), depth_too=False
        ),
        "rectified topic": rectified_topic,
        "separate depth camera": separate_depth_camera,
    },
    "depth": {
        "float millimetres": _with(encode_depth=encoders.float_millimetres),
        "float metres": _with(encode_depth=encoders.float_metres),
        "RVL depth": _with(encode_depth=encoders.rvl),
        "zstd depth": _with(encode_depth=encoders.zstd_depth),
        "half-size depth": half_size_depth,
    },
    "colour": {
        "10 bits with a hot pixel": _with(encode_image=encoders.ten_bits),
        "TIFF": _with(encode_image=encoders.tiff),
        "zstd colour": _with(encode_image=encoders.zstd_colour),
    },
    "camera_info": {
        "binned calibration with binning": partial(
            misstated_size, size=1, calibration=1, binning=2
        ),
        "binned calibration of the full size": partial(
            misstated_size, size=2, calibration=1, binning=2
        ),
        "full calibration of the binned size": partial(
            misstated_size, size=1, calibration=2, binning=2
        ),
        "scaled image": partial(misstated_size, size=2, calibration=2, binning=0),
    },
    "frame": {"body frame": _with(frame_id="camera_link")},
    "stamps": {
        "no camera stamps": _with(unstamped=("image", "depth")),
        "no depth stamps": _with(unstamped=("depth",)),
        "no stamps at all": _with(unstamped=("image", "depth", "tf")),
    },
    "tf": {
        "a frame from two clocks": partial(with_extra, extra=two_clocks),
        "long quaternions": _with(quaternion_length=1.01),
        "namespace": _with(namespace="/robot1"),
    },
    "recorder": {
        "empty copies": empty_copies,
        "confidence map": partial(with_extra, extra=confidence_map),
    },
}
"""Each frame keeps its right positions under any mix of these."""
OTHER_FAULTS = {
    "cloud": as_cloud,
    "cloud along x": partial(as_cloud, axes=OPTICAL_IN_BODY),
    "unordered cloud": partial(as_cloud, organised=False),
    "H.264": _with(encode_image=partial(encoders.video, "libx264", "CompressedImage")),
    "H.265": _with(encode_image=partial(encoders.video, "libx265", "FFMPEGPacket")),
    "Foxglove video": _with(encode_image=partial(encoders.video, "libx264", "CompressedVideo")),
    "a stamp in the future": partial(odd_stamp, error_ms=3_000_000),
    "a stamp before the last": partial(odd_stamp, error_ms=-101),
    "jitter": jitter,
}
"""A cloud mixes with no fault of "optics" or "depth". Video needs PyAV. A frame with a wrong stamp
gets the pose of that moment, if any."""
BY_NAME = {
    name: fault for group in (*FAULTS.values(), OTHER_FAULTS) for name, fault in group.items()
}


def mixed(recording, names):
    for name, fault in BY_NAME.items():
        recording = fault(recording) if name in names else recording
    return recording
