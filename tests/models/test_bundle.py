"""What was fitted to one set of weights never serves another unnoticed."""

import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.errors import ModelError
from sgg_perception.models.backbone_statistics import Statistics
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.hub import CHECKPOINTS, DETR, file_digest
from sgg_perception.models.loading import appearance_space
from tests.stand_in import BLANK, Scripted


@pytest.fixture
def other(tmp_path):
    """Only their digest is read."""
    (tmp_path / "model.safetensors").write_bytes(b"fine-tuned")
    return Config(detector_weights=str(tmp_path))


@pytest.mark.parametrize("checkpoint", CHECKPOINTS.values(), ids=CHECKPOINTS)
def test_the_pinned_revision_has_the_pinned_digest_and_ranges(checkpoint):
    assert file_digest(checkpoint.find()) == checkpoint.sha256
    assert checkpoint.sha256 in Statistics.load().ranges


def test_a_copy_of_the_stock_weights_is_the_stock_weights(tmp_path):
    (tmp_path / "model.safetensors").symlink_to(DETR.find())
    settings = Config(detector_weights=str(tmp_path))
    bundle = Bundle(settings)
    assert (bundle.fingerprint, bundle.tuning_problem) == (Bundle(Config()).fingerprint, "")
    assert bundle.int8_ranges
    assert appearance_space(settings) == "detr"


def test_other_weights_get_only_ranges_that_were_measured_on_them(other, tmp_path):
    assert Bundle(other).int8_ranges is None
    stock = Statistics.load()
    own = {DETR.digest(other.detector_weights): stock.ranges[DETR.sha256]}
    stock._replace(ranges={**stock.ranges, **own}).save(tmp_path / "own")
    assert Bundle(other.updated({"statistics_file": str(tmp_path / "own")})).int8_ranges


def test_statistics_that_name_no_weights_are_refused(tmp_path):
    stock = Statistics.load()
    stock._replace(ranges={"too/many": stock.ranges[DETR.sha256]}).save(tmp_path / "odd")
    with pytest.raises(ModelError, match="which weights it measured"):
        Statistics.load(tmp_path / "odd")


def test_thresholds_are_tied_to_the_weights_that_they_were_fitted_to(other):
    bundle = Bundle(other)
    assert f"set tuned_for to {bundle.fingerprint}" in bundle.tuning_problem
    assert not Bundle(other.updated({"tuned_for": bundle.fingerprint})).tuning_problem
    assert Bundle(Config(tuned_for=bundle.fingerprint)).tuning_problem


def test_what_was_taught_under_the_stock_weights_matches_under_no_others(other, tmp_path, caplog):
    taught = tmp_path / "taught.json"
    example = '{"label": "charger", "model": "detr", "appearance": [1, 0]}'
    taught.write_text(f'{{"version": 1, "examples": [{example}]}}')
    model = Scripted([((400, 190, 470, 260), None, 0.01, 0.9)])
    model.regions = model.regions._replace(appearance=np.array([[1.0, 0.0]]))
    for settings, label in (Config(), "charger"), (other, "unknown"):
        pipeline = Pipeline(settings.updated({"taught_file": str(taught)}), model=model)
        assert [node.label for node in pipeline(BLANK).nodes] == [label]
        assert ("taught again: charger" in caplog.text) == (settings is other)
