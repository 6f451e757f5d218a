from dataclasses import replace

import pytest

from sgg_perception.evaluation.compare import compare, regressions
from tests.evaluation.scenes import graph

A = graph("a.jpg", ["cup", "bench"], [(0, "on", 1, 0.8), (0, "left_of", 1, 1, "geometry")])


def test_ids_epochs_folders_and_small_shifts_are_no_difference():
    edges = [(1, "on", 0, 0.7), (1, "left_of", 0, 1, "geometry")]
    b = graph("moved/a.jpg", [("bench", 1, 1), ("cup", 0.1, 0.9)], edges)
    for first, second in ((A, b), (replace(A, epoch=1), replace(b, epoch=7))):
        result = compare([first], [second])
        assert [(p.same, p.differing) for p in result.parts.values()] == [
            (1, 0),
            (2, 0),
            *[(1, 0)] * 2,
        ]
        assert result.largest == pytest.approx(
            {"score": 0.1, "box_pixels": 5, "position_metres": 0}
        )


def test_each_kind_of_difference_is_named():
    b = graph("a.jpg", ["unknown", "bench", "dog"], [(0, "in", 1, 0.8), A.edges[1]])
    result = compare([A], [b])
    assert (result.objects.changed, result.objects.only_b) == ({"cup -> unknown": 1}, {"dog": 1})
    assert result.objects.share == 2 / 3
    assert (result.model_relations.only_a, result.model_relations.only_b) == ({"on": 1}, {"in": 1})
    assert result.geometric_relations.differing == 0
    assert result.by_frame == {"a.jpg": 4}


@pytest.mark.parametrize(("position", "changed"), [((0, 0, 1.01), 0), ((0, 0, 1.2), 1), (None, 1)])
def test_positions_count(position, changed):
    def at(place):
        return replace(A, nodes=(replace(A.nodes[0], position=place),), edges=())

    assert compare([at((0, 0, 1))], [at(position)]).objects.differing == changed


def test_a_dropped_frame_does_not_shift_the_rest():
    run = [graph("bag", ["cup"] * stamp, stamp_ns=stamp) for stamp in (1, 2, 3, 1)]
    result = compare(run, [run[0], *run[2:]])
    assert (result.frames.same, result.frames.only_a) == (3, {"at 2 ns": 1})
    assert (result.objects.same, result.objects.differing) == (5, 0)


def test_only_changes_for_the_worse_fail():
    mistaken = "unknowns given a known class"
    a, b = {"x": 0.5, "y": 0.5, mistaken: 0.1}, {"x": 0.9, "y": 0.4, mistaken: 0.3}
    assert regressions(*({"metrics": m, "unmatched": []} for m in (a, b)), 0.01) == [
        "y went from 50.0% to 40.0%",
        f"{mistaken} went from 10.0% to 30.0%",
    ]
