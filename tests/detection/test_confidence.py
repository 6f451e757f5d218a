import numpy as np
import pytest

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.coco import CLASSES
from sgg_perception.detection.confidence import Terms, with_confidence
from sgg_perception.detections import Detections
from sgg_perception.fixtures import FIXTURES
from sgg_perception.models.protocol import Regions
from tests.stand_in import BLANK, Scripted

NOTHING = Terms(0, 0, 0, 0, 0, 0)


def scores(**weights):
    """Of a sure large region, and of a doubtful small one inside it."""
    regions = Detections(
        box=np.float32([[0, 0, 400, 400], [0, 0, 200, 400]]),
        class_prob=np.float32([0.9, 0.2]),
        objectness=np.float32([0.9, 0.2]),
        evidence=np.array([[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]),
    )
    settings = Config(known_calibration=NOTHING._replace(**weights), known_threshold=0)
    return with_confidence(regions, Frame(BLANK), settings).score


@pytest.mark.parametrize("term", Terms._fields[1:])
def test_each_weight_meets_the_term_of_its_name(term):
    sure, doubtful = scores(**{term: -1 if term == "overlap" else 1})
    assert sure > doubtful + 0.03


def published(classes):
    model = type("Model", (Scripted,), {"classes": classes})()
    probs = np.array([[0.6 * (name == "door") for name in classes]])
    boxes = np.array([[100, 0, 300, 480]])
    model.regions = Regions(boxes, probs, np.zeros((1, 1, 2)), [0.9])
    (node,) = Pipeline(Config(unknown_scale=0.8), model=model)(BLANK).nodes
    return node.label


def test_a_doubtful_fixture_never_becomes_an_unknown_object():
    assert published((*CLASSES, *FIXTURES)) == "door"


def test_another_models_door_is_a_class_like_its_others():
    assert published(("door", "cup", "table")) == "unknown"
