import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.io.frame_selection import Selection
from sgg_perception.io.inputs import read_frames


@pytest.fixture(scope="package")
def kitchen(data, real_model):
    """The world and the last graph of a real recording, from the shipped model."""
    pipeline = Pipeline(Config(target_frame="map"), model=real_model)
    frames = read_frames(data / "bags" / "kitchen", pipeline.config, Selection(stride=4))
    *_, graph = map(pipeline, frames)
    return pipeline.world.state(), graph
