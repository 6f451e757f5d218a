from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.faults import judge
from sgg_perception.evaluation.objects import HIT, MISS, Unknowns
from tests.evaluation.scenes import box, graph, image

NAMES = Names(["cup", "chair", "sink"], ["on"])


def judged(things, labels, edges=(), **more):
    seen, true = graph("a", things, edges), image("a", labels, **more)
    return judge(seen, true, NAMES, {"cup", "chair", "unknown"})


def causes(verdicts):
    return [verdict.cause or verdict.outcome for verdict in verdicts]


@pytest.mark.parametrize(
    ("things", "labels", "of_truth", "of_nodes", "f1"),
    [
        ([], [], [], [], 1),
        (["cup", "unknown"], ["mug", "drill"], ["right"] * 2, ["right"] * 2, 1),
        ([("cup", 3, 1)], ["cup"], ["not detected"], ["not annotated"], 0),
        (["chair"], ["cup"], ["wrong class"], ["wrong class"], 0),
        ([("cup", 0.4, 1)], ["cup"], ["loose box"], ["loose box"], 0),
        ([("cup", 0, 0.5), ("cup", 0.2, 1)], ["cup"], ["right"], ["duplicate", "right"], 2 / 3),
        (["unknown"], ["cup"], ["wrong class"], ["on a known object"], 0),
        (["sink"], [], [], ["of a class that no annotation has"], 1),
        (["sink"], ["drill"], ["wrong class"], ["wrong class"], 0),
        (
            ["cup", ("unknown", 0, 1)],
            ["drill"],
            ["wrong class"],
            ["wrong class", "under a known node"],
            0,
        ),
    ],
)
def test_each_fault_has_its_cause(things, labels, of_truth, of_nodes, f1):
    found = judged(things, labels)
    assert (causes(found.objects), causes(found.nodes.values())) == (of_truth, of_nodes)
    assert found.f1 == pytest.approx(f1)


@pytest.mark.parametrize(("place", "cause"), [(0.2, "shares a node"), (0.5, "not detected")])
def test_a_node_that_found_a_neighbour_is_no_loose_box(place, cause):
    true = replace(image("a", ["cup", "cup"]), boxes=np.float32([box(0), box(place)]))
    assert causes(judge(graph("a", ["cup"]), true, NAMES, {"cup"}).objects) == ["right", cause]


def test_a_crowd_excuses_only_its_own_class():
    found = judged(["cup", ("chair", 0, 0.5)], ["cup"], crowd=[0])
    assert causes([*found.objects, *found.nodes.values()]) == [
        "a crowd",
        "in a crowd",
        "not annotated",
    ]


@pytest.mark.parametrize(
    ("things", "edges", "cause"),
    [
        (["cup", "chair"], [(0, "on", 1, 0.5)], "right"),
        (["cup"], [], "object missed"),
        (["cup", "chair"], [(1, "on", 0, 0.5)], "no edge"),
        (["cup", "chair"], [(0, "under", 1, 0.5)], "other predicate"),
        (["cup", "chair"], [(0, "under", 1, 0.9), (0, "on", 1, 0.5)], "ranked too low"),
    ],
)
def test_a_missed_relation_has_its_cause(things, edges, cause):
    found = judged(things, ["cup", "chair"], edges, relations=[(0, "on", 1)])
    assert causes(found.relations) == [cause]


def test_verdicts_on_unknown_nodes_add_up_to_the_metrics():
    rng = np.random.default_rng(0)
    for _ in range(100):
        labels = rng.choice(["cup", "drill"], 4).tolist()
        drawn = rng.choice(["cup", "unknown"], 8), rng.uniform(0, 4, 8), rng.random(8)
        seen, true = graph("a", list(zip(*drawn, strict=True))), image("a", labels, crowd=[3])
        verdicts = judge(seen, true, NAMES, {"cup", "unknown"}).nodes
        outcomes = [verdicts[node.id].outcome for node in seen.nodes if node.unknown]
        flags = Unknowns([seen], [true], NAMES).flags.tolist()
        assert outcomes.count("right") == flags.count(HIT)
        assert outcomes.count("wrong") == flags.count(MISS)
