import json
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from sgg_perception.cli import main
from sgg_perception.evaluation.results import evaluate
from tests.evaluation.scenes import graph, image, truth

pytest.importorskip("motrics")


def filmed(labels=("person",), frames=4, tracks=(7,), **fields):
    one = replace(image("", labels), track_ids=dict(enumerate(tracks)), **fields)
    return [replace(one, stamp_ns=stamp) for stamp in range(frames)]


def followed(ids, things=("person",), epochs=None):
    """A graph for each of `ids`, which its first node has."""
    graphs = []
    for stamp, (node_id, epoch) in enumerate(zip(ids, epochs or [1] * len(ids), strict=True)):
        one = graph("", things, stamp_ns=stamp, epoch=epoch)
        graphs.append(replace(one, nodes=(replace(one.nodes[0], id=node_id), *one.nodes[1:])))
    return graphs


def scores(graphs, images):
    metrics = evaluate(graphs, truth(*images), resamples=0)["metrics"]
    return [metrics.get(name) for name in ("HOTA", "DetA", "AssA", "IDF1")]


def test_one_id_for_one_track_is_perfect():
    assert scores(followed([5, 5, 5, 5]), filmed()) == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize(("ids", "epochs"), [([5, 5, 6, 6], None), ([5] * 4, [1, 1, 2, 2])])
def test_a_new_id_or_epoch_halfway_halves_the_association(ids, epochs):
    assert scores(followed(ids, epochs=epochs), filmed()) == pytest.approx([0.5**0.5, 1, 0.5, 0.5])


def test_a_remembered_node_is_not_found():
    graphs = followed([5] * 4)
    graphs[3] = replace(graphs[3], nodes=(replace(graphs[3].nodes[0], visible=False),))
    assert scores(graphs, filmed()) == pytest.approx([0.75, 0.75, 0.75, 6 / 7])


def test_the_same_track_id_in_two_videos_names_two_objects():
    images = [replace(one, video=one.stamp_ns // 2) for one in filmed()]
    assert scores(followed([5, 5, 6, 6]), images) == pytest.approx([1, 1, 1, 1])


@pytest.mark.parametrize(
    ("labels", "things", "detection"),
    [
        (["person"], ["person", "handbag"], 1),
        (["person", "person"], ["person", "person"], 1),
        (["person"], ["person", "person"], 0.5),
    ],
)
def test_a_node_is_false_only_where_its_class_would_have_a_track(labels, things, detection):
    assert scores(followed([5] * 4, things), filmed(labels))[1] == pytest.approx(detection)


def test_untracked_graphs_get_a_note_and_no_score():
    result = evaluate(followed([0] * 4, epochs=[0] * 4), truth(*filmed()), resamples=0)
    assert "HOTA" not in result["metrics"]
    assert "not tracked" in result["notes"][-1]


def test_without_the_library_the_note_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "motrics", None)
    result = evaluate(followed([5] * 4), truth(*filmed()), resamples=0)
    assert "HOTA" not in result["metrics"]
    assert "`mot` extra" in result["notes"][-1]


@pytest.mark.parametrize("order", ["timestamp", "frame_id"])
def test_eval_tracks_annotated_pictures_in_the_order_of_their_video(tmp_path, order):
    images, boxes = [], []
    for number in (3, 0, 5, 1, 4, 2):
        picture = np.zeros((240, 320, 3), np.uint8)
        picture[100:160, 20 + 15 * number : 80 + 15 * number, 2] = 255
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
        place = {"timestamp": number / 10, "frame_id": number}[order]
        images.append(
            {"id": number, "file_name": f"{number}.png", "width": 320, "height": 240, order: place}
        )
        box = {"bbox": [20 + 15 * number, 100, 60, 60], "category_id": 1, "track_id": "red"}
        boxes.append({"id": number, "image_id": number, **box})
    document = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "block"}]}
    (tmp_path / "truth.json").write_text(json.dumps(document))
    arguments = ["eval", str(tmp_path / "truth.json"), "--json", str(tmp_path / "scores.json")]
    arguments += ["--set", "model=tests.tracking.patch_model.PatchModel"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    metrics = json.loads((tmp_path / "scores.json").read_text())["published"]["metrics"]
    assert (metrics["HOTA"], metrics["IDF1"]) == pytest.approx((1, 1))
    assert "HOTA" in result.output
