"""Finds the topics of a bag's camera."""

import logging
import re
from collections.abc import Collection, Mapping
from os.path import commonpath
from typing import Any, Literal, NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.io.bags.definitions import (
    CAMERA_INFO,
    CAMERA_TYPES,
    CLOUD,
    PICTURES,
    TRANSFORMS,
)
from sgg_perception.io.bags.reader import Bag
from sgg_perception.io.bags.storage import topic_name
from sgg_perception.io.bags.topic_kinds import Sample, sample_of
from sgg_perception.sensors.topic_names import base_topic, info_topic, transform_topics

OVERLAY_TOPIC = "/scene_graph/image/compressed"
"""Where a written bag holds the annotated images, which are never taken for a camera's."""
MASKS_TOPIC = "/scene_graph/masks"
NO_TOPIC = "none"

Role = Literal["image", "depth", "camera_info", "depth_camera_info", "tf", "tf_static"]

_SAMPLED_MESSAGES = 3
_log = logging.getLogger(__name__)


class Camera(NamedTuple):
    """Topic names. All but `image` are empty where the bag has none that fit."""

    image: str
    depth: str
    camera_info: str
    transforms: tuple[str, ...]
    static_transforms: tuple[str, ...]
    depth_info: str = ""
    is_video: bool = False
    starts_at_zero: bool = False

    @property
    def roles(self) -> dict[str, Role]:
        roles: dict[str, Role] = {
            **dict.fromkeys(self.transforms, "tf"),
            **dict.fromkeys(self.static_transforms, "tf_static"),
            self.depth_info: "depth_camera_info",
            self.camera_info: "camera_info",
            self.depth: "depth",
            self.image: "image",
        }
        return {topic: role for topic, role in roles.items() if topic}


def find_camera(bag: Bag, image: str = "", depth: str = "", camera_info: str = "") -> Camera:
    """Fill in the topics that are not given; "none" does without depth or intrinsics.

    Raises `InputError` where none or several fit, and lists them.
    """
    if not bag.topics_of(*PICTURES):
        held = ", ".join(sorted(f"{t.name} ({t.type})" for t in bag.topics.values() if t.messages))
        raise InputError(f"{bag.path}: the bag has no images; it holds {held or 'no messages'}")
    topics = _Topics(bag)
    image = topics.named(image, topics.images, "image") if image else topics.find_image()
    moving, static = (
        tuple(
            topic for topic in bag.topics_of(TRANSFORMS) if topic in transform_topics(image, name)
        )
        for name in ("tf", "tf_static")
    )
    if depth:
        depth = topics.named(depth, list(topics.samples), "depth")
    else:
        depth = topics.find_depth(image, can_register=bool(moving or static))
    if camera_info:
        camera_info = topics.named(camera_info, list(topics.info_frames), "CameraInfo")
    else:
        camera_info = topics.find_info(image)
    depth_info = topics.find_depth_info(depth, image, camera_info)
    sample = topics.samples[image]
    return Camera(
        image,
        depth,
        camera_info,
        moving,
        static,
        depth_info,
        sample.is_video,
        sample.starts_at_zero,
    )


class _Topics:
    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self.images, infos = bag.topics_of(*PICTURES), bag.topics_of(CAMERA_INFO)
        pictures = [*self.images, *bag.topics_of(CLOUD)]
        first = _first_messages(bag, [*pictures, *infos])
        self.samples: Mapping[str, Sample] = {t: sample_of(t, first[t]) for t in pictures}
        self.info_frames = {
            t: "".join(m.header.frame_id.lstrip("/") for m in first[t][:1]) for t in infos
        }

    def named(self, name: str, topics: list[str], what: str) -> str:
        if name == NO_TOPIC and what != "image":
            return ""
        name = topic_name(name)
        copies = [topic for topic in topics if base_topic(topic) == name]
        if name in topics or copies:
            return name if name in topics else self._best_copy(copies)
        there = ", ".join(topics) or "none"
        raise InputError(f"{self._bag.path}: no {what} topic {name}; there is {there}")

    def find_image(self) -> str:
        samples = self.samples
        cameras = [topic for topic in self.images if not _is_our_output(topic)]
        usable = [topic for topic in cameras if samples[topic].kind in ("colour", "grey")]
        if not usable:
            held = f"only {'depth' if cameras else 'annotated'} images: {', '.join(self.images)}"
            raise InputError(f"{self._bag.path}: the bag has {held}")

        def rank(topic: str) -> tuple[bool, ...]:
            """A picture of the depth, in false colours, is a last resort."""
            sample = samples[topic]
            return sample.decodes, sample.kind == "colour", not sample.is_named_depth

        best = max(map(rank, usable))
        return self._only([topic for topic in usable if rank(topic) == best], "--topic")

    def find_depth(self, image: str, can_register: bool) -> str:
        """Registered depth first, then depth in a frame of its own, and then a cloud."""
        frame = self.samples[image].frame_id
        others = {t: s for t, s in self.samples.items() if t != image and not _is_our_output(t)}
        depths = [topic for topic, sample in others.items() if sample.kind == "depth"]
        aligned = [topic for topic in depths if others[topic].frame_id == frame]
        whole = [topic for topic in aligned if others[topic].decodes]
        if named := [topic for topic in whole if others[topic].is_named_depth] or whole:
            return self._only(_nearest(image, named), "--depth-topic")

        movable = [t for t in depths if others[t].decodes and others[t].is_named_depth]
        calibrated = [t for t in movable if others[t].frame_id in self.info_frames.values()]
        clouds = [topic for topic, sample in others.items() if sample.kind == "cloud"]
        for topics in (
            calibrated * can_register,
            [topic for topic in clouds if others[topic].frame_id == frame],
            clouds,
            movable * can_register,
            aligned,  # None of these decodes, and each frame will say why.
        ):
            if len(set(map(base_topic, nearest := _nearest(image, topics)))) == 1:
                return self._best_copy(nearest)
        self._mention_unused(image, others, is_depth=bool(depths))
        return ""

    def _mention_unused(self, image: str, others: Mapping[str, Sample], is_depth: bool) -> None:
        unused = [t for t, s in others.items() if s.resembles_depth or s.is_named_depth]
        if unused:
            cause = f"aligned to {image}" if is_depth else "known to be its depth"
            listed, hint = ", ".join(unused), "Choose with --depth-topic"
            _log.warning("%s: no 3D, as %s is not %s. %s", self._bag.path, listed, cause, hint)
        for name, kind, messages in self._bag.topics.values():
            if messages and kind not in CAMERA_TYPES and re.search("RGBD|Disparity|Depth", kind):
                _log.warning("%s: no 3D from %s, as %s is not read", self._bag.path, name, kind)

    def find_info(self, image: str) -> str:
        frame, beside = self.samples[image].frame_id, info_topic(image)
        in_frame = [topic for topic, theirs in self.info_frames.items() if theirs == frame]
        if beside in self.info_frames:
            return beside
        return self._only(_nearest(image, in_frame), "--info-topic")

    def find_depth_info(self, depth: str, image: str, camera_info: str) -> str:
        if not depth or self.samples[depth].kind == "cloud":
            return ""
        frame, beside = self.samples[depth].frame_id, info_topic(depth)
        in_frame = [
            t for t, theirs in self.info_frames.items() if theirs == frame and t != camera_info
        ]
        if beside in in_frame:
            return beside
        is_aligned = frame == self.samples[image].frame_id
        return "" if is_aligned else next(iter(_nearest(depth, in_frame)), "")

    def _only(self, topics: list[str], option: str) -> str:
        """The one topic, if any. Raw and compressed copies of a stream count as one."""
        if len(set(map(base_topic, topics))) > 1:
            several = ", ".join(topics)
            raise InputError(f"{self._bag.path}: choose with {option}, as several fit: {several}")
        return self._best_copy(topics) if topics else ""

    def _best_copy(self, topics: list[str]) -> str:
        """`ros2 bag record -a` takes a copy in each transport, even where it makes empty ones."""

        def rank(topic: str) -> tuple[bool, bool, int]:
            sample = self.samples.get(topic, Sample("other"))
            return sample.decodes, not sample.is_video, self._bag.topics[topic].messages

        return max(topics, key=rank)


def _first_messages(bag: Bag, topics: Collection[str]) -> dict[str, list[Any]]:
    """At least one of each topic, and more of those that come meanwhile."""
    found: dict[str, list[Any]] = {topic: [] for topic in topics}
    spare = _SAMPLED_MESSAGES * len(topics)
    for record in bag.records(topics):
        try:
            if len(found[record.topic]) < _SAMPLED_MESSAGES:
                found[record.topic].append(record.decode())
        except InputError:
            continue  # It is reported when its frame is read.
        # Two of each show how the stamps run, but a slow topic is not waited for.
        if all(found.values()) and (spare := spare - 1) < 0:
            break
    return found


def _is_our_output(topic: str) -> bool:
    return base_topic(topic).endswith((base_topic(OVERLAY_TOPIC), MASKS_TOPIC))


def _nearest(image: str, topics: list[str]) -> list[str]:
    """The topics that share the most of the image's namespace."""
    shared = {topic: len(commonpath([topic, image])) for topic in topics}
    return [t for t in topics if shared[t] == max(shared.values())]
