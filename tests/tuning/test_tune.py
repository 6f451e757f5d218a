"""`sgg tune` on a model whose errors are known."""

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from sgg_perception import Pipeline
from sgg_perception.cli import main
from sgg_perception.config.files import load_config
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from tests.stand_in import Scripted

TABLE, THING, JUNK = (0, 50, 100, 100), (10, 30, 30, 55), (70, 0, 90, 20)


class Overconfident(Scripted):
    """It calls the unknown thing a cup at 0.6, and gives junk an objectness of 0.7 to 0.8."""

    def __call__(self, frame):
        jitter = frame.rgb[0, 0, 0] / 400
        rows = [
            (TABLE, "table", 0.95, 0.5),
            (THING, "cup", 0.6, 0.85 + jitter),
            (JUNK, None, 0.0, 0.7 + jitter),
        ]
        return Scripted(rows, [(1, "on", 0, 0.9)]).regions


def tune(folder, count, *more):
    images = []
    for number in range(count):
        cv2.imwrite(str(path := folder / f"{number}.png"), np.full((100, 100, 3), number, np.uint8))
        truth = np.float32([TABLE, THING]), ["table", "charger"], np.zeros(2, bool), [(1, "on", 0)]
        images.append(AnnotatedImage(path, 100, 100, *truth))
    write_annotations(folder / "val.json", images)
    options = ["--unknown-precision", "0.99", "--iterations", "2", "4", "--out", folder / "p.yaml"]
    model = ["--set", "model=tests.tuning.test_tune.Overconfident"]
    return CliRunner().invoke(
        main, list(map(str, ["tune", folder / "val.json", *options, *model, *more]))
    )


def test_the_tuned_file_publishes_the_thing_and_not_the_junk(tmp_path):
    result = tune(tmp_path, 24)
    assert "OSGDet@100 is 100.00%" in result.output
    assert "100% of 24 unknown nodes are right" in result.output
    config = load_config(tmp_path / "p.yaml")
    assert config.unknown_scale > 0.6
    nodes = Pipeline(config)(np.full((100, 100, 3), 12, np.uint8)).nodes
    assert [(node.label, node.box) for node in nodes] == [("table", TABLE), ("unknown", THING)]


def test_the_open_set_settings_can_be_kept(tmp_path):
    assert "OSGDet" not in tune(tmp_path, 24, "--no-search", "--set", "unknown_scale=0.75").output
    assert load_config(tmp_path / "p.yaml").unknown_scale == 0.75


@pytest.mark.parametrize("kind", ["known", "unknown"])
def test_too_few_examples_leave_a_cut_alone_and_say_so(kind, tmp_path):
    assert f"The {kind} cut is unchanged" in tune(tmp_path, 2).output
    assert f" {kind}_threshold" not in (tmp_path / "p.yaml").read_text()
