"""A model that sees the coloured patches of `recordings.scene`, and a way to run `sgg` with it."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from sgg_perception.cli import main
from sgg_perception.errors import ModelError
from sgg_perception.models.protocol import Regions

CRASH, FAIL = 250, 251
"""Frame numbers on which the model ends its process, or raises."""
SGG = [sys.executable, "-c", "from sgg_perception.cli import main; main()"]
ROOT = Path(__file__).parents[2]


class Patches:
    """Red is a cup, blue a table and green an unknown object. All are on the table."""

    classes = ("cup", "dining table")
    predicates = ("on",)

    def __init__(self, config=None):
        pass

    def __call__(self, frame):
        if frame.rgb[0, 0, 0] == CRASH:
            os._exit(9)
        if frame.rgb[0, 0, 0] == FAIL:
            raise ModelError("the model gave up")
        boxes, channels = [], []
        for channel in range(3):
            ys, xs = np.nonzero((frame.rgb[..., channel] > 200) & (frame.rgb.sum(2) < 400))
            if len(xs):
                boxes.append((xs.min(), ys.min(), xs.max() + 1, ys.max() + 1))
                channels.append(channel)
        class_probs = np.array([[0.98, 0.001], [0.001, 0.001], [0.001, 0.98]], np.float32)
        on = np.zeros((3, 3, 1), np.float32)
        on[:2, 2] = 0.9
        return Regions(
            np.array(boxes, np.float32).reshape(-1, 4),
            class_probs[channels],
            on[channels][:, channels],
            np.full(len(channels), 0.99, np.float32),
        )


class Hostile(Patches):
    classes = ('</script><img src=x onerror="document.title=1">', "<!--<script> $data 椅子")
    predicates = ("<b>on</b>",)


def using(model="Patches"):
    return ["--set", f"model=tests.offline.stand_in.{model}"]


def sgg(*arguments, model="Patches"):
    return CliRunner().invoke(main, [*map(str, arguments), *using(model)], catch_exceptions=False)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]
