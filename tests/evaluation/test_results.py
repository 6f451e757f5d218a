import json
import re
from dataclasses import replace

import numpy as np
import pytest
from pycocotools.mask import encode

from sgg_perception.coco import CLASSES
from sgg_perception.errors import InputError
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.known_classes import known_classes, stated_classes
from sgg_perception.evaluation.objects import HIT, IGNORED, MISS, Unknowns, match_unknowns
from sgg_perception.evaluation.results import evaluate, format_results
from sgg_perception.evaluation.triplets import triplet_ranks
from sgg_perception.graph import Mask
from sgg_perception.io.segmentation import Segmentation
from tests.evaluation.scenes import box, graph, image, truth

PAIR = ["cup", "bench"]
ON = image("a.jpg", PAIR, [(0, "on", 1)])
RIGHT = graph("a.jpg", PAIR, [(0, "on", 1, 0.8)])
RECALL = "R@50 per image, graph constraint"


def test_the_graph_constraint_allows_one_predicate_a_pair():
    found = graph("a.jpg", PAIR, [(0, "near", 1, 0.9), (0, "on", 1, 0.8)])
    metrics = evaluate([found], truth(ON))["metrics"]
    assert (metrics[RECALL], metrics["R@50 per image, no constraint"]) == (0, 1)


def test_mean_recall_is_over_the_predicates_present():
    result = evaluate([RIGHT], truth(ON, predicates=["on", "near", "under"]))
    assert result["metrics"]["mR@50 over predicates present, graph constraint"] == 1
    assert result["metrics"]["mR@50 over predicates listed, graph constraint"] == 1 / 3
    assert {name: own["support"] for name, own in result["predicates"].items()} == {"on": 1}
    assert "on (1)" in format_results({"run": result})


def test_a_repeated_truth_counts_twice_and_is_reported():
    repeated = image("a.jpg", PAIR, [(0, "on", 1), (0, "on", 1), (0, "near", 1)])
    result = evaluate([RIGHT], truth(repeated))
    assert result["metrics"][RECALL] == pytest.approx(2 / 3)
    assert result["counts"]["repeated_relations"] == 1
    assert "repeat another, each counted: 1" in format_results({"run": result})


def test_per_image_and_pooled_recall_are_told_apart():
    hard = image("b.jpg", ["cup"] * 10, [(0, "on", other) for other in range(1, 10)])
    graphs = [RIGHT, graph("b.jpg", []), graph("c.jpg", PAIR)]
    result = evaluate(graphs, truth(ON, hard, image("c.jpg", PAIR)))
    assert result["metrics"][RECALL] == 0.5
    assert result["metrics"]["R@50 pooled, graph constraint"] == 0.1
    assert result["counts"]["images_without_relations"] == 1
    json.dumps(result, allow_nan=False)


@pytest.mark.parametrize(
    ("subject", "recall"),
    [(("unknown", 0.2, 1), 1), (("unknown", 0.4, 1), 0), (("cup", 0, 1), 0)],
)
def test_osgdet_needs_the_unknown_label_and_half_the_box(subject, recall):
    found = graph("a.jpg", [subject, "bench"], [(0, "on", 1, 0.8)])
    annotated = truth(image("a.jpg", ["widget", "bench"], [(0, "on", 1)]))
    assert evaluate([found], annotated, PAIR)["metrics"][RECALL] == recall


def test_sgdet_is_closed_set():
    found = graph("a.jpg", ["unknown", "bench"], [(0, "on", 1, 0.8)])
    annotations = truth(image("a.jpg", ["widget", "bench"], [(0, "on", 1)]))
    assert evaluate([found], annotations, task="osgdet")["metrics"][RECALL] == 1
    assert evaluate([found], annotations, task="sgdet")["metrics"][RECALL] == 0


def test_triplets_rank_by_three_scores_with_geometry_last():
    edges = [(2, "on", 1, 0.9), (0, "on", 1, 0.5), (0, "left_of", 1, 1.0, "geometry")]
    edges += [(1, "right_of", 0, 1.0, "geometry")]
    found = graph("a.jpg", [*PAIR, ("cup", 2, 0.5)], edges)
    true = [(0, "on", 1), (2, "on", 1), (1, "to the right of", 0), (0, "to the left of", 1)]
    names = Names(PAIR, [word for _, word, _ in true])
    ranks = triplet_ranks(found, image("a.jpg", [*PAIR, "cup"], true), names)
    assert ranks.tolist() == [0, 1, 2, np.inf]


def test_true_pairs_are_not_crowded_out():
    labels = ["cup"] * 8
    edges = [(a, "near", b, 0.9) for a in range(1, 8) for b in range(1, 8) if a != b]
    found = graph("a.jpg", labels, [*edges, (0, "on", 1, 0.1)])
    result = evaluate([found], truth(image("a.jpg", labels, [(0, "on", 1)])), task="predcls")
    assert result["metrics"]["R@20 pooled, graph constraint"] == 0
    assert result["metrics"]["R@20 pooled, true pairs given, graph constraint"] == 1
    assert result["metrics"][RECALL] == 1


def test_remembered_nodes_are_not_scored():
    remembered = replace(RIGHT, nodes=tuple(replace(n, visible=False) for n in RIGHT.nodes))
    metrics = evaluate([remembered], truth(ON))["metrics"]
    assert metrics[RECALL] == metrics["known AP"] == 0


def test_each_unknown_is_hit_once_by_its_best_candidate():
    scene = image("a.jpg", ["widget", "cup", "screws"], crowd=[2])
    boxes = np.array([box(0), box(0.2), box(1), (105, 5, 115, 15), box(5)], np.float32)
    flags = match_unknowns(boxes, np.array([0.5, 0.6, 0.9, 0.9, 0.9]), scene, Names(["cup"]))
    assert flags.tolist() == [MISS, HIT, IGNORED, IGNORED, MISS]


def test_unknown_figures_match_a_count_by_hand():
    scene = image("a.jpg", ["widget", "widget", "widget", "widget", "cup"])
    places = {0: 0.9, 4: 0.85, 8: 0.8, 1: 0.7, 3: 0.6}  # Hit, ignored, miss, hit, under a cup.
    found = graph("a.jpg", [*(("unknown", *item) for item in places.items()), ("cup", 3, 0.7)])
    unknowns = Unknowns([found], [scene], Names(["cup"]))
    figures = unknowns.recall(3), unknowns.recall(), unknowns.precision, unknowns.ap50
    assert [figure(np.ones(1)) for figure in figures] == pytest.approx(
        [1 / 4, 2 / 4, 2 / 3, (1 + 2 / 3) / 4]
    )
    assert evaluate([found], truth(scene))["metrics"]["unknowns given a known class"] == 1 / 4


def test_known_ap_is_cocos():
    found = graph("a.jpg", [("cup", 0.15, 0.9), ("couch", 1, 0.9), ("dog", 5, 0.9)])
    metrics = evaluate([found], truth(image("a.jpg", ["cup", "Sofa"])))["metrics"]
    # The cup's IoU of 0.68 passes four of the ten thresholds. No dog is true, so dogs do not count.
    assert (metrics["known AP"], metrics["known AP50"]) == pytest.approx((0.7, 1))


def test_intervals_match_the_binomial():
    images = [replace(ON, stamp_ns=stamp) for stamp in range(1, 101)]
    graphs = [replace(RIGHT, stamp_ns=s, edges=RIGHT.edges[: s % 2]) for s in range(1, 101)]
    result = evaluate(graphs, truth(*images))
    assert result["intervals"][RECALL] == pytest.approx([0.402, 0.598], abs=0.015)


def test_unmatched_stamps_are_counted_and_never_scored():
    images = [image(f"{stamp}.png", PAIR, ON.relations, stamp) for stamp in (10, 20)]
    graphs = [replace(RIGHT, source="bag", stamp_ns=stamp) for stamp in (10, 10, 21, 30)]
    result = evaluate(graphs, truth(*images))
    assert result["metrics"][RECALL] == 1
    assert result["unmatched"] == ["20.png (stamp 20)"]
    counts = result["counts"]
    assert (counts["images"], counts["unannotated_graphs"], counts["repeated_graphs"]) == (1, 2, 1)


def test_files_match_after_a_move_but_never_by_a_guess():
    images = [image(f"/new/{day}/a.jpg", PAIR, ON.relations) for day in ("one", "two")]
    graphs = [replace(RIGHT, source=source) for source in ("C:\\old\\two\\a.jpg", "/a.jpg")]
    assert evaluate(graphs, truth(*images))["unmatched"] == ["/new/one/a.jpg"]


def test_of_two_files_with_one_name_the_right_folder_is_scored():
    graphs = [graph("/data/train/a.jpg", PAIR), replace(RIGHT, source="/data/test/a.jpg")]
    annotations = truth(image("/copy/test/a.jpg", PAIR, ON.relations))
    assert evaluate(graphs, annotations)["metrics"][RECALL] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"source": "b.jpg"}, "none of the 1 annotated"), ({"width": 320}, "640x480.*320x480")],
)
def test_graphs_of_other_images_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        evaluate([replace(RIGHT, **changes)], truth(ON))


def test_boxes_written_as_corners_are_pointed_out():
    corners = replace(ON, boxes=np.array([[0, 0, 40, 40], [400, 300, 900, 700]], np.float32))
    assert "x, y, width, height): 1." in " ".join(evaluate([RIGHT], truth(corners))["notes"])


def test_a_coco_detector_with_other_spellings_still_knows_cocos_classes():
    known = known_classes([graph("a.jpg", ["sofa", "cup"])])
    assert (len(Names(known).known), "sofa" in known, "dog" in known) == (80, True, True)
    assert known_classes([graph("a.jpg", ["man", "woman"])]) == {"man", "woman"}


def test_each_class_has_its_own_ap():
    found = graph("a.jpg", [("cup", 0.15, 0.9), ("door", 2, 0.9), ("handle", 7, 0.9)])
    result = evaluate([found], truth(image("a.jpg", ["cup", "dog", "door", "handle", "cube"])))
    ap50 = {name: own["AP50"] for name, own in result["classes"].items()}
    assert ap50 == pytest.approx({"cup": 1, "dog": 0, "door": 1, "handle": 0})
    assert result["classes"]["cup"] == pytest.approx({"support": 1, "AP": 0.4, "AP50": 1})
    means = [result["metrics"][f"{group} AP50"] for group in ("known", "fixture", "overall")]
    assert means == pytest.approx([1 / 2, 1 / 2, 2 / 5])
    assert re.search(r"^cup \(1\) +100.0 +40.0$", format_results({"run": result}), re.M)


@pytest.mark.parametrize("known", [None, stated_classes("coco"), CLASSES])
def test_naming_a_fixture_changes_no_open_set_figure(known):
    annotations = truth(image("a.jpg", ["door", "bench", "cube"], [(0, "near", 1)]))

    def figures(label):
        found = graph("a.jpg", [label, "bench"], [(0, "near", 1, 0.8)])
        metrics = evaluate([found], annotations, known)["metrics"]
        return {key: metrics[key] for key in metrics if not key.startswith(("fixture", "overall"))}

    assert figures("door") == figures("window") == figures("unknown")
    assert (figures("door")[RECALL], figures("door")["unknown recall"]) == (1, 0.5)


def test_a_model_of_other_classes_knows_its_doors():
    found, annotations = graph("a.jpg", ["door", "knob"]), truth(image("a.jpg", ["door", "knob"]))
    metrics = evaluate([found], annotations)["metrics"]
    assert metrics["known AP"] == pytest.approx(1) and "unknown recall" not in metrics


def masked(found, rows):
    """Each node's mask is the top `rows` of its box."""
    nodes = []
    for node, height in zip(found.nodes, rows, strict=True):
        pixels = np.zeros((480, 640), np.uint8, order="F")
        pixels[:height, int(node.box[0]) : int(node.box[2])] = 1
        mask = Mask((480, 640), encode(pixels)["counts"].decode())
        nodes.append(replace(node, mask=mask if height else None))
    return replace(found, nodes=tuple(nodes))


def top_half(place):
    x0, _, x1, _ = box(place)
    return Segmentation([[x0, 0, x1, 0, x1, 20, x0, 20]], 640, 480)


def test_mask_ap_goes_by_pixels_and_spares_objects_without_a_true_mask():
    scene = image("a.jpg", ["cup", "cup", "dog", "cat", "widget"])
    scene = replace(scene, masks={place: top_half(place) for place in (1, 2, 3, 4)})
    found = graph("a.jpg", ["cup", "cup", "dog", "cat", "unknown"])
    result = evaluate([masked(found, [40, 20, 29, 0, 20])], truth(scene))
    # The dog's IoU of 0.69 passes four of the ten thresholds.
    each = {name: own["mask AP"] for name, own in result["classes"].items()}
    assert each == pytest.approx({"cup": 1, "dog": 0.4, "cat": 0})
    figures = [result["metrics"][f"{kind} AP"] for kind in ("known", "known mask", "unknown mask")]
    assert figures == pytest.approx([1, 1.4 / 3, 1])
    assert not any("mask" in label for label in evaluate([found], truth(scene))["metrics"])
