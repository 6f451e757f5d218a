"""The checks that an output passes before any work is done, so that no data is lost."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sgg_perception.errors import InputError
from sgg_perception.integration.topics import WORLD_TOPICS, full_name
from sgg_perception.io.bags import Bag
from sgg_perception.io.bags.discovery import METADATA, is_split
from sgg_perception.saving import is_stream
from sgg_perception.sensors.assembler import PHOTOGRAPH

GRAPH_TOPIC, WORLD_TOPIC = "/scene_graph", "/world"
PACKED_TOPIC = "/camera/image_raw"
_HEAD, _RESULT_HEAD = 4096, 1 << 20  # bytes
_BEGINNINGS = {
    "graphs": rb'{"version":\d+,"source":',
    "scores": rb'{\n "version": \d+,\n "',
    "report": rb"<!doctype html>.{,1000}<title>Scene graph report",
    "parameters": rb"/\*\*:\n  ros__parameters:\n    parameters_version:",
    "picture": rb"\x89PNG.{,100}tEXtSoftware\x00sgg_perception",
    "rerun": rb"RRF\d.{,1000}sgg_perception",
    "weights": rb'.{8}{"__metadata__":{.*?"kind":"',
}
_RESULT = re.compile(b"|".join(_BEGINNINGS.values()), re.DOTALL)


def check_file(file: Path, read: Iterable[Path], force: bool) -> None:
    """For results, which may replace only an earlier result or an empty file."""
    _check_writable(file, read)
    if file.is_file():
        with file.open("rb") as opened:
            head = opened.read(_RESULT_HEAD)
        if head and not _RESULT.match(head):
            raise not_ours(file, "is no result of sgg")
        refuse_to_replace(file, force)


def check_annotations(file: Path, read: Iterable[Path], force: bool) -> None:
    _check_writable(file, read)
    if file.is_file():
        if "sgg_version" not in _json_keys(file):
            raise not_ours(file, "was not written by sgg")
        refuse_to_replace(file, force)


def check_bag(folder: Path, read: Iterable[Path], force: bool) -> None:
    _check_apart(folder, read)
    check_folder(folder)
    check_folder(folder.resolve().parent)
    if folder.exists() and (names := {file.name for file in folder.iterdir()}):
        storage = folder / f"{folder.resolve().name}.mcap"
        if others := names - {METADATA, storage.name}:
            raise not_ours(folder, f"holds {min(others)}")
        if not _is_our_bag(storage):
            raise not_ours(folder, "is a recording that sgg did not write")
        refuse_to_replace(folder, force)


def not_ours(path: Path, reason: str) -> InputError:
    return InputError(f"{path} {reason}, so not even --force replaces it")


def check_folder(folder: Path) -> None:
    """The folder must be writable, or possible to make."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{folder} cannot be written: no permission to write in {nearest}")


def refuse_to_replace(path: Path, force: bool) -> None:
    if not force:
        raise InputError(f"{path} exists: use --force to replace it")


def _check_apart(output: Path, read: Iterable[Path]) -> None:
    target, exists = output.resolve(), output.exists()
    for path in filter(Path.exists, read):
        # A recording that lies bare in a folder claims only its own files, not the whole folder.
        in_bag = path.is_dir() and target.parent == path.resolve()
        if in_bag and (target.name == METADATA or is_split(target)):
            raise InputError(f"{output} would change the input {path}")
        if exists and (path.samefile(output) or path.resolve().is_relative_to(target)):
            raise InputError(f"{output} is or holds an input, and is never written over")


def _check_writable(file: Path, read: Iterable[Path]) -> None:
    _check_apart(file, read)
    if file.is_dir():
        raise InputError(f"{file} is a folder, where a file is to be written")
    if not is_stream(file):
        check_folder(file.resolve().parent if file.is_symlink() else file.parent)
    if file.exists() and not os.access(file, os.W_OK):
        raise InputError(f"{file} cannot be written: permission denied")


def _json_keys(file: Path) -> list[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(file.read_bytes()), dict):
            return list(document)
    return []


def _is_our_bag(storage: Path) -> bool:
    """By its contents, as a recorder or a converter may name its files just as we do."""
    if not storage.is_file():
        return False
    with storage.open("rb") as opened:
        head = opened.read(_HEAD)
    if head and b"rosbags" not in head[:64]:  # The MCAP header names the library that wrote it.
        return False
    try:
        with Bag(storage) as bag:
            if set(bag.topics) == {PACKED_TOPIC}:
                first = islice(bag.records([PACKED_TOPIC]), 1)
                return all(record.decode().header.frame_id == PHOTOGRAPH for record in first)
            topics = set(bag.topics)
            if {GRAPH_TOPIC, WORLD_TOPIC} <= topics:
                topics -= {full_name(WORLD_TOPIC, topic) for topic in WORLD_TOPICS}
            return all(f"{topic}/".startswith(f"{GRAPH_TOPIC}/") for topic in topics)
    except InputError:
        return len(head) < _HEAD  # A run that was killed before it wrote a message.
