"""What ROS's conventions let a topic's name say."""

import re

_TRANSPORT = re.compile("/(compressed(Depth)?|zstd|ffmpeg|foxglove|h26[45])$")


def base_topic(topic: str) -> str:
    """Without the suffix that image_transport adds."""
    return _TRANSPORT.sub("", topic)


def info_topic(topic: str) -> str:
    """Where an image topic's `CameraInfo` belongs."""
    return f"{base_topic(topic).rpartition('/')[0]}/camera_info"


def transform_topics(topic: str, name: str) -> list[str]:
    """`/tf` or `/tf_static`, and the same in each namespace of a topic, but not another robot's."""
    parts = topic.split("/")
    return ["/".join([*parts[:count], name]) for count in range(1, len(parts))]


def named_rectified(topic: str) -> bool | None:
    """Rectified, raw, or None if the name does not say. RealSense has `image_rect_raw`."""
    words = words_of(topic)
    if any(re.fullmatch(r"(rect|rectified|undist(ort(ed)?)?)\d?", word) for word in words):
        return True
    return False if "raw" in words else None


def words_of(name: str) -> list[str]:
    """In lower case, from snake_case or camelCase. A digit stays with its word, as in `infra1`."""
    return re.findall(r"[a-z]+\d?", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
