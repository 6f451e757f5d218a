"""What the node's benchmarks share: models that cost nothing, and a node that can load them."""

import os
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sgg_perception.models.protocol import Regions
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.process import NodeProcess, stay_on_this_machine


class Blind:
    """Sees nothing, at no cost."""

    classes, predicates, count = ("cup", "book"), ("on",), 0

    def __init__(self, config):
        self.random = np.random.default_rng(0)

    def __call__(self, frame):
        count = self.count
        corners = self.random.uniform(0, 0.7, (count, 2))
        return Regions(
            np.hstack([corners, corners + 0.25]) * ((frame.width, frame.height) * 2),
            0.95 * np.eye(3)[self.random.integers(0, 3, count), :2],
            self.random.uniform(0, 0.5, (count, count, 1)),
            objectness=np.full(count, 0.95),
        )


class Restless(Blind):
    """Sees eight objects in new places each frame, so that tracks keep starting and ending."""

    count = 8


class SlowToLoad(Blind):
    def __init__(self, config):
        time.sleep(3600)


def stand_in(model):
    return f"benchmarks.node_support.{model.__name__}"


def prepare_environment():
    stay_on_this_machine()
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


@contextmanager
def started(**settings):
    with (
        TemporaryDirectory() as folder,
        NodeProcess({"taught_file": f"{folder}/taught.json", **settings}) as process,
        Harness(process) as harness,
    ):
        yield harness
