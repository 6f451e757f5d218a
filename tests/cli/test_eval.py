import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from sgg_perception.cli import main
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.io.bags.definitions import typestore
from sgg_perception.io.bags.writer import BagWriter
from sgg_perception.io.graph_json import graph_to_json
from sgg_perception.io.messages import graph_to_message, image_to_message
from sgg_perception.models.protocol import Regions
from sgg_perception.teaching.taught_objects import TaughtObjects
from tests.evaluation.scenes import box, graph, image

RECALL = "R@50 per image, graph constraint"
BOXES = np.array([[300, 200, 350, 270], [60, 220, 600, 470]], np.float32)
PICTURE = np.full((480, 640, 3), 128, np.uint8)
STAND_IN = ["--set", f"model={__name__}.ThingOnTable"]
SECOND = 10**9


class ThingOnTable:
    classes, predicates = ("cup", "dining table"), ("on",)

    def __init__(self, config):
        pass

    def __call__(self, frame):
        relations = np.zeros((2, 2, 1))
        relations[0, 1] = 0.9
        return Regions(BOXES, np.array([[0.001, 0], [0, 0.99]]), relations, np.full(2, 0.99))


def annotate(folder, stamps=(None,), label="charger"):
    cv2.imwrite(str(folder / "desk.png"), PICTURE)
    said = [(0, "on top of", 1)]
    one = AnnotatedImage(folder / "desk.png", 640, 480, BOXES, [label, "table"], [0, 0], said)
    write_annotations(folder / "truth.json", [replace(one, stamp_ns=stamp) for stamp in stamps])
    return folder / "truth.json"


def sgg(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def scores(truth, *arguments):
    result = sgg("eval", truth, *arguments, "--json", truth.with_name("scores.json"), "--force")
    assert result.exit_code == 0, result.output
    return json.loads(truth.with_name("scores.json").read_text()), result.output


def save_lines(path, graphs):
    path.write_text("".join(f"{graph_to_json(one)}\n" for one in graphs))
    return path


def save_bag(path, graphs):
    with BagWriter(path) as bag:
        for one in graphs:
            bag.write("/scene_graph", graph_to_message(one, typestore().types), one.stamp_ns)
    return path


def test_scores_both_candidates_and_what_is_published(tmp_path):
    truth = annotate(tmp_path)
    results, table = scores(truth, *STAND_IN)
    for name in ("candidates", "published"):
        metrics = results[name]["metrics"]
        figures = [metrics[label] for label in (RECALL, "unknown AP50", "known AP50")]
        assert figures == pytest.approx([1, 1, 1])
    assert "Not among the 2 known classes: charger." in table
    results, _ = scores(truth, *STAND_IN, "--set", "ignore_classes=unknown")
    assert [results[name]["metrics"][RECALL] for name in ("candidates", "published")] == [1, 0]


def test_predcls_needs_no_images(tmp_path):
    truth = annotate(tmp_path, label="cup")
    (tmp_path / "desk.png").unlink()
    assert scores(truth, "--task", "predcls")[0]["given boxes"]["metrics"][RECALL] == 1
    result = sgg("eval", truth, *STAND_IN)
    assert (result.exit_code, "desk.png" in result.output) == (1, True)


@pytest.mark.parametrize(("label", "recall"), [("cup", 1), ("dining table", 0)])
def test_sgcls_scores_the_models_class_for_each_true_box(tmp_path, monkeypatch, label, recall):
    class Detector(ThingOnTable):
        def __call__(self, frame):
            return Regions(BOXES[::-1] + 3, np.array([[0, 0.9], [0.6, 0.3]]), None)

    monkeypatch.setattr("sgg_perception.pipeline.load_model", Detector)
    results, _ = scores(annotate(tmp_path, label=label), "--task", "sgcls")
    assert results["given boxes"]["metrics"][RECALL] == recall


def test_a_bags_frames_are_matched_by_stamp(tmp_path):
    stamps = [SECOND + step * SECOND // 10 for step in range(8)]
    with BagWriter(tmp_path / "bag") as bag:
        for stamp in stamps:
            bag.write("/image", image_to_message(PICTURE, stamp, "eye", typestore().types), stamp)
    truth = annotate(tmp_path, [stamps[-1], 5 * SECOND])
    results, table = scores(truth, tmp_path / "bag", *STAND_IN)
    assert results["published"]["metrics"][RECALL] == 1
    assert "match no frame, and are left out: 1" in table
    assert "match no annotated image, and are left out: 7" in table


@pytest.fixture
def run(tmp_path):
    """Three graphs that agree with `truth.json`, but for their word for the predicate."""
    stamps = [SECOND, 2 * SECOND, 3 * SECOND]
    images = [image(f"{s}.png", ["cup", "bench"], [(0, "atop", 1)], s) for s in stamps]
    write_annotations(tmp_path / "truth.json", images)
    (tmp_path / "names.yaml").write_text("predicates: {on: [atop]}")
    return [graph("", ["cup", "bench"], [(0, "on", 1, 0.5)], stamp_ns=s) for s in stamps]


@pytest.mark.parametrize(("save", "name"), [(save_lines, "run.jsonl"), (save_bag, "run")])
def test_recorded_graphs_are_scored_through_the_users_aliases(tmp_path, run, save, name):
    truth, recorded = tmp_path / "truth.json", save(tmp_path / name, run)
    results, table = scores(truth, "--predictions", recorded)
    assert results["predictions"]["metrics"][RECALL] == 0
    assert "True predicates that no edge has: atop." in table
    results, _ = scores(truth, recorded, "--aliases", tmp_path / "names.yaml")
    assert results["predictions"]["metrics"][RECALL] == 1


def test_no_file_is_replaced_unasked_and_no_input_ever(tmp_path, run):
    truth, lines = tmp_path / "truth.json", save_lines(tmp_path / "run.jsonl", run)
    before = truth.read_bytes()
    assert "an input" in sgg("eval", truth, lines, "--json", truth, "--force").output
    assert "--force" in sgg("eval", truth, lines, "--json", tmp_path / "names.yaml").output
    assert truth.read_bytes() == before


def test_compare_is_a_gate(tmp_path, run):
    a = save_lines(tmp_path / "a.jsonl", run)
    assert sgg("compare", a, save_bag(tmp_path / "same", run)).exit_code == 0

    b = save_lines(tmp_path / "b.jsonl", [*run[:2], replace(run[2], edges=())])
    result = sgg("compare", a, b, "--json", tmp_path / "difference.json")
    assert (result.exit_code, "33.3% of model relations differ" in result.output) == (1, True)
    written = json.loads((tmp_path / "difference.json").read_text())
    assert written["model_relations"]["only_a"] == {"on": 1}
    assert sgg("compare", a, b, "--tolerance", 0.5).exit_code == 0

    lenient = ["--tolerance", 1, "--truth", tmp_path / "truth.json"]
    lenient += ["--aliases", tmp_path / "names.yaml"]
    result = sgg("compare", a, b, *lenient)
    assert (result.exit_code, f"{RECALL} went from 100.0% to 66.7%" in result.output) == (1, True)
    assert sgg("compare", b, a, *lenient).exit_code == 0


def test_runs_with_nothing_in_common_do_not_pass(tmp_path, run):
    a, b = save_lines(tmp_path / "a.jsonl", run), save_lines(tmp_path / "b.jsonl", [])
    result = sgg("compare", a, b, "--tolerance", 1)
    assert (result.exit_code, "no frame in common" in result.output) == (1, True)


def test_the_model_runs_once_on_an_annotated_photograph_and_never_on_another(tmp_path, monkeypatch):
    seen = []

    class Counting(ThingOnTable):
        def __call__(self, frame):
            seen.append(frame.source)
            return super().__call__(frame)

    monkeypatch.setattr("sgg_perception.pipeline.load_model", Counting)
    truth = annotate(tmp_path)
    cv2.imwrite(str(tmp_path / "other.png"), PICTURE)
    results, _ = scores(truth, tmp_path)
    assert seen == [str(tmp_path / "desk.png")]
    assert results["published"]["counts"]["unannotated_graphs"] == 1


def test_another_picture_of_the_same_name_is_not_scored_but_a_copy_is(tmp_path):
    truth = annotate(tmp_path)
    for folder, pixels in (("copy", PICTURE + 1), ("train", PICTURE // 2)):
        (tmp_path / folder).mkdir()
        cv2.imwrite(str(tmp_path / folder / "desk.png"), pixels)
    assert scores(truth, tmp_path / "copy", *STAND_IN)[0]["published"]["metrics"][RECALL] == 1
    assert "none of the 1 annotated" in sgg("eval", truth, tmp_path / "train", *STAND_IN).output


def test_a_run_that_lacks_annotated_frames_fails_the_gate_on_metrics(tmp_path):
    words = ("on", "under")
    images = [image(f"{word}.png", ["cup", "bench"], [(0, word, 1)]) for word in words]
    write_annotations(tmp_path / "truth.json", images)
    run = [graph(f"{word}.png", ["cup", "bench"], [(0, "on", 1, 0.5)]) for word in words]
    a, b = save_lines(tmp_path / "a.jsonl", run), save_lines(tmp_path / "b.jsonl", run[:1])
    result = sgg("compare", a, b, "--tolerance", 1, "--truth", tmp_path / "truth.json")
    assert (result.exit_code, "FAILED: B lacks 1 annotated image" in result.output) == (1, True)


@pytest.mark.parametrize("option", [["--set", "method=initial"], ["--stride", 2]])
def test_options_that_cannot_change_recorded_graphs_are_refused(tmp_path, run, option):
    result = sgg("eval", tmp_path / "truth.json", save_bag(tmp_path / "run", run), *option)
    assert (result.exit_code, "made already" in result.output) == (2, True)


def test_a_bag_is_not_run_against_annotations_without_stamps(tmp_path):
    with BagWriter(tmp_path / "bag") as bag:
        bag.write("/image", image_to_message(PICTURE, SECOND, "eye", typestore().types), SECOND)
    result = sgg("eval", annotate(tmp_path), tmp_path / "bag", *STAND_IN)
    assert "annotations need `stamp_ns`" in result.output


@pytest.mark.parametrize("source", ["model", "taught"])
@pytest.mark.parametrize(
    ("labels", "figure"),
    [
        (["cup", "bench"], "known AP"),
        (["pliers", "wrench"], "known AP"),
        (["cup", "pliers", "wrench"], "known AP"),
        (["cup", "wrench"], "overall AP"),  # These state no classes, so COCO's are assumed.
    ],
)
def test_dropping_a_class_lowers_ap_in_eval_and_compare_alike(tmp_path, labels, figure, source):
    truth = tmp_path / "truth.json"
    write_annotations(truth, [image("a.png", labels)])
    whole = graph("a.png", [*labels[:-1], (labels[-1], len(labels) - 0.85, 1.0)])
    nodes = tuple(replace(node, source=source) for node in whole.nodes)
    a = save_lines(tmp_path / "a.jsonl", [replace(whole, nodes=nodes)])
    b = save_lines(tmp_path / "b.jsonl", [replace(whole, nodes=nodes[:-1])])
    before, after = (scores(truth, run)[0]["predictions"]["metrics"] for run in (a, b))
    assert before[figure] - after[figure] == pytest.approx(0.4 / len(labels))
    result = sgg("compare", a, b, "--tolerance", 1, "--truth", truth, "--json", tmp_path / "c.json")
    compared = json.loads((tmp_path / "c.json").read_text())
    assert (compared["A"]["metrics"], compared["B"]["metrics"]) == (before, after)
    assert result.exit_code == 1


def test_taught_objects_count_only_if_their_file_is_named(tmp_path, monkeypatch):
    class WithLooks(ThingOnTable):
        def __call__(self, frame):
            return super().__call__(frame)._replace(appearance=np.eye(2, dtype=np.float32))

    monkeypatch.setattr("sgg_perception.pipeline.load_model", WithLooks)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    truth = annotate(tmp_path)
    before = scores(truth)
    taught = TaughtObjects("", "detr")
    taught.add([("dock", np.array([1.0, 0.0]))])
    assert scores(truth) == before
    results, table = scores(truth, "--set", f"taught_file={taught.file.path}")
    assert results["published"]["metrics"][RECALL] == 0
    assert "Taught labels, which change these scores: dock." in table


@pytest.mark.parametrize(
    "shape",
    [
        {"bbox": [290, 210, 70, 50], "attributes": {"rotation": 90.0}},
        {"segmentation": [[300, 200, 350, 200, 350, 270, 300, 270]]},
    ],
)
def test_a_labelling_tools_export_is_scored_as_it_comes(tmp_path, shape):
    (tmp_path / "images").mkdir()
    cv2.imwrite(str(tmp_path / "images/desk.png"), PICTURE)
    record = {"id": 0, "file_name": "../../media/upload/4/desk.png", "width": 640, "height": 480}
    document = {"images": [record], "categories": [{"id": 0, "name": "charger"}]}
    document["annotations"] = [{"id": 0, "image_id": 0, "category_id": 0, **shape}]
    (tmp_path / "result.json").write_text(json.dumps(document))
    metrics = scores(tmp_path / "result.json", *STAND_IN)[0]["published"]["metrics"]
    assert metrics["unknown AP50"] == 1
    assert metrics.get("unknown mask AP50") == (pytest.approx(1) if "bbox" not in shape else None)


@pytest.mark.parametrize("selection", [[], ["--stride", 2], ["--start", 0.25]])
def test_a_videos_frames_are_matched_by_number(tmp_path, monkeypatch, selection):
    class Sliding(ThingOnTable):
        def __call__(self, frame):  # The cup's place tells which frame this is.
            place = round(frame.rgb.mean() / 30)
            return (
                super()
                .__call__(frame)
                ._replace(boxes=np.array([box(place), BOXES[1]]), class_probs=np.eye(2) * 0.99)
            )

    monkeypatch.setattr("sgg_perception.pipeline.load_model", Sliding)
    clip, truth = tmp_path / "clip.avi", tmp_path / "truth.json"
    video = cv2.VideoWriter(str(clip), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480))
    for number in range(8):
        video.write(
            np.where(np.arange(640)[:, None] < 80 * number, PICTURE + 112, 0).astype(np.uint8)
        )
    video.release()
    frames = {n: image(tmp_path / f"frame_{n:06}.PNG", ["cup"]) for n in (4, 6)}
    write_annotations(truth, [replace(one, boxes=[box(n)]) for n, one in frames.items()])

    options = [*selection, "--set", "tracking=false"]
    sgg("run", clip, "--jsonl", tmp_path / "run.jsonl", *options)
    direct = scores(truth, clip, *options)[0]["published"]
    for result in (direct, scores(truth, tmp_path / "run.jsonl")[0]["predictions"]):
        assert (result["counts"]["images"], result["metrics"]["known AP"]) == (2, pytest.approx(1))


@pytest.mark.parametrize(
    ("marks", "status", "said"),
    [
        (["--at-least", "known AP50=50%", "--at-least", "Cup ap50 = 1"], 0, "Every pass mark"),
        (["--at-least", "known AP50=0.51"], 1, "known AP50 is 50.00%, under 51.00%"),
        (["--at-least", "dining table AP50=1%"], 1, "dining_table AP50 is 0.00%"),
        (["--at-most", "known AP50=0.4"], 1, "is 50.00%, over 40.00%"),
        (["--at-most", "known AP5=1"], 1, "not measured (the nearest is 'known AP50')"),
        (["--at-most", "dining=1"], 1, "(the nearest is 'dining_table AP')"),
        (["--at-least", "known AP50>=50%"], 0, "Every pass mark"),
        (["--at-least", "known AP50=50"], 1, "is no pass mark"),
        (["--at-least", "known AP50=nan"], 1, "is no pass mark"),
    ],
)
def test_pass_marks_make_a_gate(tmp_path, marks, status, said):
    write_annotations(tmp_path / "truth.json", [image("a.png", ["cup", "dining table"])])
    run = save_lines(tmp_path / "run.jsonl", [graph("a.png", ["cup"])])
    result = sgg("eval", tmp_path / "truth.json", run, *marks)
    assert (result.exit_code, said in result.output) == (status, True), result.output


def test_a_yolo_folder_is_scored_on_its_test_split(tmp_path):
    for split, row in (("train", "0 .1 .1 .1 .1"), ("test", "0 .515625 .71875 .84375 .52")):
        for kind in ("images", "labels"):
            (tmp_path / kind / split).mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "images" / split / "desk.png"), PICTURE)
        (tmp_path / "labels" / split / "desk.txt").write_text(row)
    (tmp_path / "data.yaml").write_text("names: [table]")
    result = sgg("eval", tmp_path, *STAND_IN, "--at-least", "known AP50=1")
    assert result.exit_code == 0, result.output
    lines = tmp_path / "run.jsonl"
    sgg("run", tmp_path / "images" / "test", *STAND_IN, "--jsonl", lines)
    result = sgg("compare", lines, lines, "--truth", tmp_path)
    assert result.exit_code == 0 and "Scored 1 image" in result.output


def test_pass_marks_judge_what_is_published_and_need_every_image(tmp_path, run):
    short = save_lines(tmp_path / "short.jsonl", run[:1])
    result = sgg("eval", tmp_path / "truth.json", short, "--at-least", "known AP=1")
    assert result.exit_code == 1 and "FAILED: annotated images have no graph: 2" in result.output
    gate = "eval", annotate(tmp_path), *STAND_IN, "--at-least", "unknown AP50=1"
    assert [sgg(*gate, *more).exit_code for more in ([], ["--set", "classes=cup"])] == [0, 1]
