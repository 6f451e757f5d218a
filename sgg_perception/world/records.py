"""The world's parts as bytes: compressed JSON, followed by arrays in the safetensors format."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from sgg_perception.geometry.projection import Array
from sgg_perception.world.contents import Contents
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import Level
from sgg_perception.world.look import Look
from sgg_perception.world.portrait import Portrait
from sgg_perception.world.shape import Shape
from sgg_perception.world_state import WorldEvent

_WORLD = ("frame", "appearance", "last_object", "last_surface", "last_event", "updates", "stamp_ns")
_OBJECT = (
    *("label", "is_renamed", "votes", "status", "score", "contrast", "views", "was_whole"),
    *("first_seen_ns", "last_seen_ns", "first_update", "last_update"),
    *("on", "inside", "surface", "part_of", "is_guessed"),
)
_SURFACE = ("height", "cell", "yaw", "owner", "views", "is_raised")
_SURFACE_ARRAYS = ("origin", "evidence", "bare")


def encode(contents: Contents, kind: str, number: int) -> bytes | None:
    """None for a part that is no more."""
    if kind == "world":
        return _packed(_picked(contents, (*_WORLD, "eye")))
    if kind == "event" and (event := contents.history.get(number)):
        return _packed(asdict(event))
    if kind == "surface" and (level := contents.surfaces.get(number)):
        return _packed(_picked(level, _SURFACE), **_picked(level, _SURFACE_ARRAYS))
    if kind == "object" and (landmark := contents.objects.get(number)):
        more = {"box": landmark.box.tolist(), "apart_from": sorted(landmark.apart_from)}
        return _packed(_picked(landmark, _OBJECT) | more)
    if kind == "points" and (landmark := contents.objects.get(number)):
        shape, look, measured = landmark.shape, landmark.look, landmark.measured
        return _packed(
            {"voxel": shape.voxel, "measured": measured.tolist(), "rgb": look.rgb.tolist()},
            offsets=(shape.points - measured[:3]).astype(np.float32),
            hits=shape.hits.astype(np.float32),
            views=look.views.astype(np.float16),
        )
    if kind == "picture" and (landmark := contents.objects.get(number)):
        jpeg, worth = landmark.portrait
        return _packed({"worth": worth}, jpeg=np.frombuffer(jpeg, np.uint8))
    return None


def decode(rows: Iterable[tuple[str, int, bytes]]) -> Contents:
    """`rows` come in the order of their numbers. Damage raises an exception of any type."""
    parts: dict[str, dict[int, bytes]] = {
        kind: {} for kind in ("world", "object", "points", "picture", "surface", "event")
    }
    for kind, number, data in rows:
        parts[kind][number] = data
    values, _ = _unpacked(parts["world"][0])
    contents = Contents(values["frame"])
    vars(contents).update({name: values[name] for name in _WORLD})
    contents.eye = values.get("eye", contents.eye)
    for number in parts["object"] | parts["points"]:
        landmark = _landmark(number, parts["object"][number], parts["points"][number])
        contents.objects[number] = landmark
        contents.set_status(landmark, landmark.status)
        contents.labels.add(landmark.label)
    for number, data in parts["picture"].items():
        values, arrays = _unpacked(data)
        contents.objects[number].portrait = Portrait(arrays["jpeg"].tobytes(), values["worth"])
    for number, data in parts["surface"].items():
        values, arrays = _unpacked(data)
        values.update(arrays)
        level = contents.surfaces[number] = Level(id=number, **values)
        level.trace()
        contents.put_level(level)
    for number, data in parts["event"].items():
        event = WorldEvent(**_unpacked(data)[0])
        x, y, z = event.position
        contents.history[number] = replace(event, position=(x, y, z))
        if event.into:
            contents.merged[event.object] = event.into
    contents.recent.extend(contents.objects.values())
    contents.catalogue.refresh()
    return contents


def _landmark(number: int, described: bytes, shaped: bytes) -> Landmark:
    (values, _), (more, arrays) = _unpacked(described), _unpacked(shaped)
    values.update(box=np.array(values["box"]), apart_from=set(values["apart_from"]))
    measured = np.array(more["measured"])
    shape = Shape(arrays["offsets"] + measured[:3], arrays["hits"].astype(float), more["voxel"])
    return Landmark(
        Look(np.array(more["rgb"]), arrays["views"].astype(np.float32)),
        shape,
        number,
        measured=measured,
        probes=shape.probes(),
        **values,
    )


def _picked(source: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _packed(values: dict[str, Any], **arrays: Array) -> bytes:
    """zlib's checksum also finds damage within a record, which SQLite does not look for."""
    tail = safetensors.save({name: np.ascontiguousarray(each) for name, each in arrays.items()})
    return zlib.compress(json.dumps(values, default=float).encode() + b"\n" + tail, 1)


def _unpacked(data: bytes) -> tuple[dict[str, Any], dict[str, Array]]:
    text, _, tail = zlib.decompress(data).partition(b"\n")
    return json.loads(text), {name: each.copy() for name, each in safetensors.load(tail).items()}
