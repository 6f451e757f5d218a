"""Settings as text: ROS parameter files and NAME=VALUE assignments."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, get_origin

import yaml

from sgg_perception.config import Config
from sgg_perception.config.yaml_text import load_yaml
from sgg_perception.errors import ConfigError
from sgg_perception.saving import save

FORMAT_VERSION = 1
NODE_NAME = "sgg_node"
# rclpy declares these itself, so they are at home in a file that the node also reads.
_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")


def load_config(path: Path | None = None, assignments: Iterable[str] = ()) -> Config:
    """The defaults, changed by a parameter file and then by NAME=VALUE assignments."""
    config = Config()
    if path is not None:
        try:
            config = config.updated(_read_parameters(path))
        except (ConfigError, yaml.YAMLError) as error:
            raise ConfigError(f"{path}: {' '.join(str(error).split())}") from error
    return config.updated(dict(map(parse_assignment, assignments)))


def save_parameters(path: Path, values: Mapping[str, Any]) -> None:
    """Write a file that both the node and `--params` load."""
    parameters = {"parameters_version": FORMAT_VERSION, **values}
    text = yaml.safe_dump({"/**": {"ros__parameters": parameters}}, sort_keys=False)
    save(path, text)


def parse_assignment(text: str) -> tuple[str, Any]:
    """Split NAME=VALUE, or ROS's NAME:=VALUE. A list is written `a,b` or `[a, b]`."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ConfigError(f"{text!r} is not of the form NAME=VALUE")
    name = name.removesuffix(":")
    field = Config.model_fields.get(name)
    if field is not None and get_origin(field.annotation) is tuple:
        items = (item.strip(" '\"") for item in value.strip("[]").split(","))
        return name, [item for item in items if item]
    return name, value


def _read_parameters(path: Path) -> dict[str, Any]:
    document = load_yaml(path.read_bytes()) or {}
    if not isinstance(document, dict):
        raise ConfigError("expected `name: value` lines, or a ROS parameter file")
    sections = dict(_node_sections(document, ""))
    ours = [node for node in sections if node.rsplit("/", 1)[-1] in ("**", "*", NODE_NAME)]
    if sections and not ours:
        raise ConfigError(f"it sets {', '.join(sections)}, but neither /** nor {NODE_NAME}")
    values = {k: v for node in ours for k, v in sections[node].items()} if ours else document
    return {name: v for name, v in values.items() if str(name).split(".")[0] not in _ROS_OWN}


def _node_sections(tree: dict[Any, Any], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's name with its `ros__parameters`, however deep its namespace is nested."""
    for key, value in tree.items():
        if key == "ros__parameters" and isinstance(value, dict):
            yield name or "/**", value
        elif isinstance(value, dict):
            yield from _node_sections(value, f"{name}/{str(key).strip('/')}")
        elif name or any(isinstance(sibling, dict) for sibling in tree.values()):
            raise ConfigError(f"{key!r} is not indented under `ros__parameters`")
