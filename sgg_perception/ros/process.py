"""The installed `sgg_node` as a child process."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from ament_index_python.packages import get_package_prefix
from ament_index_python.resources import get_resources

from sgg_perception.errors import SggError

GLOBAL_TOPICS = ("tf", "tf_static", "clock", "diagnostics")
_STOP_TIMEOUT = 10.0
_FAST_DDS = "rmw_fastrtps_cpp"
# Each of these can name peers or transports that the discovery range does not overrule.
_WAYS_OUT = (
    "FASTDDS_BUILTIN_TRANSPORTS",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "ROS2_EASY_MODE",
    "ROS_DISCOVERY_SERVER",
    "ROS_LOCALHOST_ONLY",
    "ROS_STATIC_PEERS",
    "ROS_SUPER_CLIENT",
)


class NodeProcess:
    """A node in a namespace of its own, with /tf, /clock and /diagnostics moved in there too, so
    that it neither hears nor disturbs a robot on the same network."""

    def __init__(self, settings: Mapping[str, Any], ros_arguments: Sequence[str] = ()) -> None:
        self.namespace = f"/sgg_{uuid4().hex[:8]}"
        executable = Path(get_package_prefix("sgg_perception"), "lib/sgg_perception/sgg_node")
        command = [sys.executable, str(executable), "--ros-args", "-r", f"__ns:={self.namespace}"]
        for topic in GLOBAL_TOPICS:
            command += ["-r", f"/{topic}:={self.namespace}/{topic}"]
        for name, value in settings.items():
            command += ["-p", f"{name}:={_as_yaml(value)}"]
        self._folder = TemporaryDirectory(prefix="sgg-")
        self._log_file = Path(self._folder.name, "node.log")
        with self._log_file.open("wb") as log:
            self.popen = subprocess.Popen([*command, *ros_arguments], stdout=log, stderr=log)

    @property
    def log(self) -> str:
        """All that the node has printed."""
        return self._log_file.read_text(encoding="utf-8", errors="replace")

    def close(self) -> None:
        self.popen.send_signal(signal.SIGINT)
        try:
            self.popen.wait(_STOP_TIMEOUT)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        self._folder.cleanup()

    def __enter__(self) -> NodeProcess:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _as_yaml(value: Any) -> str:
    # ROS cannot parse an empty list, and the node takes empty text for one.
    return json.dumps("" if value in ((), []) else value, ensure_ascii=False, default=str)


def stay_on_this_machine() -> None:
    """Keep our ROS traffic, and our children's, on loopback. Call it before rclpy is imported.

    It takes Fast DDS whatever the robot uses. Zenoh ignores the discovery range, and Cyclone on
    Humble adds loopback to the interfaces that its own configuration names.
    """
    if _FAST_DDS not in get_resources("rmw_typesupport"):
        raise SggError(
            "a private node needs Fast DDS, to stay off the robot's network: "
            f"sudo apt install ros-{os.environ.get('ROS_DISTRO', 'DISTRO')}-rmw-fastrtps-cpp"
        )
    for name in _WAYS_OUT:
        os.environ.pop(name, None)
    os.environ["RMW_IMPLEMENTATION"] = _FAST_DDS
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working directory
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
