import os
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent

if find_spec("rclpy"):
    from sgg_perception.ros.testing import LiveNode, sgg_node  # noqa: F401
else:
    collect_ignore_glob = ["*"]


@pytest.fixture(scope="module", autouse=True)
def stand_ins(tmp_path_factory):
    """Lets child processes load the stand-in models."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(HERE / "importable"), prepend=os.pathsep)
        patch.setenv("STAND_IN_FLAGS", str(tmp_path_factory.mktemp("flags")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="module")
def shared_node(stand_ins):
    with LiveNode({"model": "stand_ins.Patches", "silence_timeout": 60.0}) as node:
        node.wait_until_active()
        yield node


@pytest.fixture
def live(shared_node):
    """One node for a whole module, as each start takes seconds."""
    shared_node.client.reset()
    shared_node.graphs.clear()
    return shared_node
