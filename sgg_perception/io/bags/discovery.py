"""Which files make up a bag. metadata.yaml is only a hint: a crash or a copy often loses it."""

import re
from pathlib import Path

import yaml

from sgg_perception.config.yaml_text import load_yaml

METADATA = "metadata.yaml"
_STORAGE = re.compile(r"^(?P<name>[^.].*?)(_\d+)?\.(mcap|db3)(\.zstd?)?$", re.IGNORECASE)


def is_bag(path: Path) -> bool:
    """Whether `path` is one bag: a storage file, or a folder with the splits of one recording."""
    if not path.is_dir():
        return path.name.lower().endswith((".bag", ".bag.active")) or is_split(path)
    recordings = {_STORAGE.sub(r"\g<name>", file.name) for file in filter(is_split, path.iterdir())}
    return len(recordings) == 1 or bool(_listed(path))


def bag_files(path: Path) -> tuple[list[Path], list[str]]:
    """A bag's storage files in order, and the names of those that it lists but lacks."""
    if not path.is_dir():
        return [path], []
    # While rosbag2 compresses a split, both forms exist; the plain one is whole.
    found = sorted(filter(is_split, path.iterdir()), reverse=True)
    present = {_plain_name(file.name): file for file in found}
    names = [_plain_name(name) for name in _listed(path)] or sorted(present, key=natural_order)
    return [present[n] for n in names if n in present], [n for n in names if n not in present]


def natural_order(name: str | Path) -> list[str | int]:
    """A sort key that puts `part_2` before `part_10`."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(name)))]


def is_split(file: Path) -> bool:
    return bool(_STORAGE.match(file.name)) and not file.is_dir()


def _plain_name(name: str) -> str:
    return re.sub(r"\.zstd?$", "", name)


def _listed(folder: Path) -> list[str]:
    try:
        metadata = load_yaml((folder / METADATA).read_bytes())["rosbag2_bagfile_information"]
        return [Path(name).name for name in metadata["relative_file_paths"]]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []
