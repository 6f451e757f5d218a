import numpy as np
import pytest

from sgg_perception import Config, Frame
from sgg_perception.detection.detector import Detector
from tests.stand_in import BLANK, Scripted

DEPTH = np.ones(BLANK.shape[:2], np.float32)


@pytest.mark.parametrize(
    ("depth", "settings", "count"),
    [
        (DEPTH, {}, 1),
        (None, {}, 0),
        (DEPTH, {"method": "none"}, 0),
        (DEPTH, {"depth_evidence": 1, "unknown_threshold": 0.01}, 0),
    ],
)
def test_a_doubtful_region_is_handed_on_only_where_depth_may_confirm_it(depth, settings, count):
    model, frame = Scripted([((9, 9, 90, 90), "cup", 0.9, 0.5)]), Frame(BLANK, depth=depth)
    detector = Detector(model, Config(**settings))
    regions = detector.weigh(model.regions, frame).updated(score=np.array([0.1]))
    assert len(detector.objects(regions, frame)) == count
