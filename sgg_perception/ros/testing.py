"""A pytest plugin for testing planners against the real node.

Enable it with `pytest_plugins = ["sgg_perception.ros.testing"]` in your `conftest.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.graph import SceneGraph
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.process import NodeProcess
from sgg_perception.ros.replay import replay


class LiveNode(Harness):
    """A node process with these settings, and the harness that drives it."""

    process: NodeProcess

    def __init__(self, settings: Mapping[str, Any], ros_arguments: Sequence[str] = ()) -> None:
        self.config = Config().updated(settings)
        super().__init__(NodeProcess(settings, ros_arguments))

    def play(self, bag: Path | str) -> list[SceneGraph]:
        """The graph of each image in a bag, played in lockstep. A bad frame raises `InputError`."""
        graphs = []
        for reply in replay(self, Path(bag), self.config):
            if isinstance(reply, InputError):
                raise reply
            assert reply.graph is not None, "lockstep skips no frame"
            graphs.append(reply.graph)
        return graphs

    def close(self) -> None:
        print(self.process.log)  # pytest shows it if the test has failed
        super().close()
        self.process.close()


@pytest.fixture
def sgg_node(tmp_path: Path) -> Iterator[Callable[..., LiveNode]]:
    """`sgg_node(**settings)` starts a node that lasts until the test ends."""
    with ExitStack() as started:

        def start(*ros_arguments: str, **settings: Any) -> LiveNode:
            # What a test teaches must not reach the robot's own file, nor the other way round.
            settings.setdefault("taught_file", str(tmp_path / "taught.json"))
            node = LiveNode(settings, ros_arguments)
            started.callback(node.close)
            if node.config.autostart:
                node.wait_until_active()
            return node

        yield start
