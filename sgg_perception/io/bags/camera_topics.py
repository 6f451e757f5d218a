"""Finds the topics of a bag's camera."""

import logging
import re
from collections.abc import Collection
from io import BytesIO
from os.path import commonpath
from typing import Any, Literal, NamedTuple

from PIL import Image

from sgg_perception.errors import InputError
from sgg_perception.io.bags.definitions import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, TRANSFORMS
from sgg_perception.io.bags.reader import Bag
from sgg_perception.io.bags.storage import topic_name

OVERLAY_TOPIC = "/scene_graph/image/compressed"
"""Where a written bag holds the annotated images, which are never taken for a camera's."""
MASKS_TOPIC = "/scene_graph/masks"
NO_TOPIC = "none"

_log = logging.getLogger(__name__)
_Kind = Literal["colour", "grey", "depth"]


class Camera(NamedTuple):
    """Topic names. `depth` and `camera_info` are empty where the bag has none that fit."""

    image: str
    depth: str
    camera_info: str
    transforms: tuple[str, ...]
    static_transforms: tuple[str, ...]

    @property
    def topics(self) -> tuple[str, ...]:
        named = (self.image, self.depth, self.camera_info)
        return (*filter(None, named), *self.transforms, *self.static_transforms)


def find_camera(bag: Bag, image: str = "", depth: str = "", camera_info: str = "") -> Camera:
    """Fill in the topics that are not given; "none" does without depth or intrinsics.

    Raises `InputError` where none or several fit, and lists them.
    """
    images, infos = bag.topics_of(IMAGE, COMPRESSED_IMAGE), bag.topics_of(CAMERA_INFO)
    if not images:
        held = ", ".join(sorted(t.name for t in bag.topics.values() if t.messages)) or "no messages"
        raise InputError(f"{bag.path}: the bag has no images; it holds {held}")
    samples = _first_messages(bag, [*images, *infos])
    kinds = {topic: _kind(topic, samples.get(topic)) for topic in images}
    frames = {topic: message.header.frame_id.lstrip("/") for topic, message in samples.items()}

    if image:
        image = _named(bag, image, images, "image")
    else:
        cameras = [topic for topic in images if not _is_our_output(topic)]
        colour, grey = ([t for t in cameras if kinds[t] == kind] for kind in ("colour", "grey"))
        if not (colour or grey):
            held = f"only {'depth' if cameras else 'annotated'} images: {', '.join(images)}"
            raise InputError(f"{bag.path}: the bag has {held}")
        image = _only(bag, colour or grey, "--topic")
    same_frame = {topic for topic in frames if frames[topic] == frames.get(image)}

    if depth:
        depth = _named(bag, depth, images, "depth")
    else:  # Depth that is aligned to a camera is in that camera's frame.
        depths = [topic for topic in images if kinds[topic] == "depth" and topic != image]
        depth = _only(bag, _nearest(image, [t for t in depths if t in same_frame]), "--depth-topic")
        if depths and not depth:
            _log.warning(
                "%s: no 3D, as %s is not aligned to %s", bag.path, ", ".join(depths), image
            )

    if camera_info:
        camera_info = _named(bag, camera_info, infos, "CameraInfo")
    else:
        sibling = f"{_base(image).rpartition('/')[0]}/camera_info"
        fitting = [sibling] if sibling in infos else [t for t in infos if t in same_frame]
        camera_info = _only(bag, _nearest(image, fitting), "--info-topic")

    return Camera(
        image,
        depth,
        camera_info,
        _transforms(bag, image, "tf"),
        _transforms(bag, image, "tf_static"),
    )


def _transforms(bag: Bag, image: str, name: str) -> tuple[str, ...]:
    """The global topic, and that of the camera's namespace, but not another robot's."""
    topics = [topic for topic in bag.topics_of(TRANSFORMS) if topic.endswith(f"/{name}")]
    return tuple(topic for topic in topics if image.startswith(topic.removesuffix(name)))


def _first_messages(bag: Bag, topics: Collection[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for record in bag.records(topics):
        if record.topic not in found:
            try:
                found[record.topic] = record.decode()
            except InputError:
                continue  # It is reported when its frame is read.
        if len(found) == len(topics):
            break
    return found


def _kind(topic: str, message: Any) -> _Kind:
    encoding = getattr(message, "encoding", None) or getattr(message, "format", "")
    if re.search("16UC1|32FC1|compressedDepth", encoding + topic):
        return "depth"
    if encoding.startswith("mono16") and "depth" in topic:
        return "depth"
    if encoding.startswith(("mono", "8UC1")):
        return "grey"
    if hasattr(message, "format") and ";" not in encoding:  # A bare "jpeg" does not say.
        try:
            mode = Image.open(BytesIO(message.data)).mode
        except (OSError, Image.DecompressionBombError):
            return "colour"
        if mode.startswith(("L", "I")):
            return "depth" if mode != "L" and "depth" in topic else "grey"
    return "colour"


def _is_our_output(topic: str) -> bool:
    return _base(topic).endswith((_base(OVERLAY_TOPIC), MASKS_TOPIC))


def _base(topic: str) -> str:
    """Without the suffix that image_transport adds."""
    return re.sub("/compressed(Depth)?$", "", topic)


def _nearest(image: str, topics: list[str]) -> list[str]:
    """The topics that share the most of the image's namespace."""
    shared = {topic: len(commonpath([topic, image])) for topic in topics}
    return [t for t in topics if shared[t] == max(shared.values())]


def _only(bag: Bag, topics: list[str], option: str) -> str:
    """The one topic, if any. Raw and compressed copies of a stream count as one."""
    if len(set(map(_base, topics))) > 1:
        raise InputError(f"{bag.path}: choose with {option}, as several fit: {', '.join(topics)}")
    return max(topics, key=lambda topic: bag.topics[topic].messages, default="")


def _named(bag: Bag, name: str, topics: list[str], what: str) -> str:
    if name == NO_TOPIC and what != "image":
        return ""
    name = topic_name(name)
    if found := [t for t in topics if t == name] or [t for t in topics if _base(t) == name]:
        return found[0]
    raise InputError(f"{bag.path}: no {what} topic {name}; there is {', '.join(topics) or 'none'}")
