from dataclasses import replace

import pytest

from sgg_perception.evaluation.true_boxes import TrueBoxes
from sgg_perception.evaluation.world_scores import evaluate_world, format_world_results
from sgg_perception.world_state import WorldObject, WorldState


def scored(found, true, status="present", parts=0):
    """Each is the x and the size of a cup. The last `parts` are parts of the first."""
    objects = tuple(
        WorldObject(n, "cup", False, (x, 0, 0), size, 0, (), None, False, None, "", status, 1, 0, 0)
        for n, (x, size) in enumerate(found)
    )
    boxes = [{"label": "mug", "centre": (x, 0, 0), "size": size, "yaw": 0} for x, size in true]
    whole = len(objects) - parts
    world = WorldState(
        "map", 0, objects[:whole], (), tuple(replace(each, part_of=0) for each in objects[whole:])
    )
    return evaluate_world(world, TrueBoxes(frame="/map", objects=boxes))


def test_the_best_overlap_matches_and_another_is_a_duplicate():
    cube = 1, 1, 1
    result = scored([(0.5, cube), (0.4, cube), (9, cube)], [(0, cube)])
    assert result["objects"][0]["id"] == 1
    assert result["metrics"] == pytest.approx(
        {
            "recall": 1,
            "strict recall": 0,
            "precision": 1 / 3,
            "duplicates": 1 / 3,
            "right label": 1,
            "mean IoU": 0.6 / 1.4,
        }
    )


def test_a_part_can_be_found_and_is_never_false():
    cube = 1, 1, 1
    metrics = scored([(0, cube), (3, cube), (6, cube)], [(0, cube), (3, cube)], parts=2)["metrics"]
    assert (metrics["recall"], metrics["precision"]) == (1, 1)


def test_a_thin_thing_is_found_a_centimetre_off():
    picture = 0.005, 0.5, 0.4
    assert scored([(0.01, picture)], [(0, picture)])["metrics"]["recall"] == 1


def test_what_is_held_is_not_at_its_place():
    result = scored([(0, (1, 1, 1))], [(0, (1, 1, 1))], status="held")
    assert (result["metrics"], result["errors"]) == ({"recall": 0, "strict recall": 0}, {})
    assert "and 0 matched" in format_world_results(result)
