"""ROS parameters, made from the one declaration of the settings."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, get_origin

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node
from rclpy.parameter import Parameter

from sgg_perception.config import Config, is_live, no_such_setting
from sgg_perception.config.files import parse_assignment
from sgg_perception.config.reference import allowed_values, bounds


def declare_settings(node: Node, assignments: Iterable[str]) -> Config:
    """Declare each setting, with the value given at start. Raises `ConfigError` for a bad one.

    NAME=VALUE `assignments` win over ROS's own arguments.
    """
    _warn_of_unused_files(node)
    # rclpy has no public way to see the overrides that nobody declares, such as mistyped ones.
    given = {
        name: value
        for name, value in setting_values(node._parameter_overrides.values()).items()
        if not node.has_parameter(name)
    } | dict(map(parse_assignment, assignments))
    # Only a warning, since a file's `/**` section or a launch file may well hold others' names.
    for name in sorted(given.keys() - Config.model_fields.keys()):
        node.get_logger().warning(f"Ignored: {no_such_setting(name)}")
        del given[name]
    config = Config().updated(given)
    for name in Config.model_fields:
        node.declare_parameter(name, None, _descriptor(name), ignore_override=True)
    node.set_parameters([_parameter(name, value) for name, value in config])
    return config


def setting_values(parameters: Iterable[Parameter]) -> Mapping[str, Any]:
    """The values as `Config.updated` takes them, without the parameters that are rclpy's own."""
    return {
        parameter.name: _value(parameter)
        for parameter in parameters
        if parameter.name != "use_sim_time" and not parameter.name.startswith("qos_overrides.")
    }


def _warn_of_unused_files(node: Node) -> None:
    """ROS passes over a file's section in silence if it names another node or namespace."""
    for option, file in pairwise(sys.argv):
        if option == "--params-file":
            keys = re.findall(r"(\w+)[\"']?\s*:", Path(file).read_text("utf-8", "replace"))
            settings = Config.model_fields.keys() & keys
            if settings and not settings & node._parameter_overrides.keys():
                node.get_logger().warning(
                    f"Ignored: {file} has no section for {node.get_fully_qualified_name()}. "
                    "Put its settings under that name, or under /**"
                )


def _value(parameter: Parameter) -> Any:
    field = Config.model_fields.get(parameter.name)
    if field is None or get_origin(field.annotation) is not tuple:
        return parameter.value
    # Launch arguments are text, and ROS reads an empty list as no value at all.
    if isinstance(parameter.value, str):
        return parse_assignment(f"{parameter.name}={parameter.value}")[1]
    return () if parameter.value is None else parameter.value


def _parameter(name: str, value: Any) -> Parameter:
    if value == ():  # rclpy would take it for bytes
        return Parameter(name, Parameter.Type.STRING_ARRAY, [])
    return Parameter(name, value=list(value) if isinstance(value, tuple) else value)


def _descriptor(name: str) -> ParameterDescriptor:
    field = Config.model_fields[name]
    when = "" if is_live(name) else "Changes only while the node is unconfigured."
    descriptor = ParameterDescriptor(
        description=field.description,
        additional_constraints=f"{allowed_values(name)} {when}".replace("`", "").strip(),
        # Config checks the type, and takes 1 for 1.0 where ROS would not.
        dynamic_typing=True,
    )
    if (limits := bounds(name)) is not None:
        low, high = limits
        if field.annotation is int:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))
            ]
    return descriptor
