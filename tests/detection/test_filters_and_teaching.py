"""Class filters that name taught objects, while the taught file changes under them."""

import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.errors import ConfigError
from sgg_perception.teaching.taught_objects import TaughtObjects
from tests.stand_in import BLANK, Scripted

CUP = ((100, 180, 160, 260), "cup", 0.99, 0.9)


@pytest.fixture
def taught(tmp_path):
    return TaughtObjects(str(tmp_path / "taught.json"), "detr")


def start(taught, **settings):
    return Pipeline(Config(taught_file=str(taught.file.path), **settings), model=Scripted([CUP]))


@pytest.mark.parametrize("setting", ["classes", "ignore_classes"])
def test_a_forgotten_label_is_a_warning_and_blocks_nothing(taught, setting, caplog):
    taught.add([("charger", np.ones(2))])
    running = start(taught, **{setting: ["charger"]})
    taught.forget("charger")
    for pipeline in (running, start(taught, **{setting: ["charger"]})):
        caplog.clear()
        pipeline.reconfigure(pipeline.config.updated({"known_threshold": 0.5}))
        assert pipeline.config.known_threshold == 0.5 and "'charger'" in caplog.text
        with pytest.raises(ConfigError, match="nearest is 'cup'"):
            pipeline.reconfigure(pipeline.config.updated({setting: ["charger", "cupp"]}))


def test_a_damaged_taught_file_is_reported_and_the_filters_work(taught, caplog):
    taught.file.path.write_text('{"version": 1, "exam')
    assert [node.label for node in start(taught, classes=["cup", "charger"])(BLANK).nodes] == [
        "cup"
    ]
    assert "is damaged" in caplog.text


def test_a_mistyped_name_is_refused_where_nothing_was_ever_taught(taught):
    with pytest.raises(ConfigError, match="nearest is 'cup'"):
        start(taught, classes=["cupp"])
