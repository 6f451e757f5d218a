import json
from pathlib import Path

import numpy as np
from PIL import Image

from sgg_perception.config import Config
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_frames
from tests.io.recordings import EPOCH_NS, MS, scene, snapshot
from tests.offline.stand_in import lines, sgg


def annotate(*names):
    """The cup and the table of `scene()`, for each of these files."""
    images, boxes, relations = [], [], []
    for number, name in enumerate(names):
        images.append({"id": number, "file_name": name, "width": 160, "height": 120})
        for kind, bbox in enumerate([[20, 40, 24, 30], [10, 70, 140, 40]]):
            boxes.append(
                {"id": 2 * number + kind, "image_id": number, "category_id": kind, "bbox": bbox}
            )
        relations.append({"subject_id": 2 * number, "predicate_id": 0, "object_id": 2 * number + 1})
    document = {
        "images": images,
        "annotations": boxes,
        "categories": [{"id": 0, "name": "cup"}, {"id": 1, "name": "dining table"}],
        "rel_categories": [{"id": 0, "name": "on"}],
        "rel_annotations": relations,
    }
    Path("set.json").write_text(json.dumps(document))


def test_packed_images_keep_their_pixels_and_annotations_and_stay_unrelated(tmp_path):
    Image.fromarray(scene(9)).save("second.png")
    annotate("photo.png", "second.png")
    assert sgg("bag", "pack", "set.json", "packed").exit_code == 0

    frames, keyed = list(read_frames(Path("packed"), Config())), read_annotations("packed.json")
    assert [frame.stamp_ns for frame in frames] == [image.stamp_ns for image in keyed.images]
    assert (frames[1].rgb == scene(9)).all()
    assert keyed.images[1].relations == [(0, "on", 1)]

    sgg("run", "packed", "--jsonl", "bag.jsonl")
    sgg("run", "set.json", "--jsonl", "photos.jsonl")
    seen = [
        [[(node["label"], node["box"], node["score"]) for node in g["nodes"]] for g in lines(name)]
        for name in ("bag.jsonl", "photos.jsonl")
    ]
    assert seen[0] == seen[1]
    assert [graph["epoch"] for graph in lines("bag.jsonl")] == [0, 0]

    before = snapshot(tmp_path)
    assert "--force" in sgg("bag", "pack", "set.json", "packed").output
    assert "input" in sgg("bag", "pack", "set.json", "set", "--force").output
    assert snapshot(tmp_path) == before


def test_export_gives_clean_frames_with_graphs_to_correct(tmp_path):
    assert sgg("bag", "export", "ten.mcap", "out", "--stride", 5).exit_code == 0

    _, image = read_annotations("out/annotations.json").images
    assert image.stamp_ns == EPOCH_NS + 500 * MS
    assert np.abs(np.array(Image.open(image.path), int) - scene(5)).mean() < 4
    assert image.boxes[list(image.labels).index("cup")].tolist() == [25, 40, 49, 70]
    sentences = {(image.labels[s], word, image.labels[o]) for s, word, o in image.relations}
    assert sentences == {("cup", "on", "dining table"), ("unknown", "on", "dining table")}

    before = snapshot(tmp_path)
    assert "--force" in sgg("bag", "export", "ten.mcap", "out").output
    assert snapshot(tmp_path) == before


def test_packing_refuses_a_photograph_that_was_annotated_on_its_side():
    Image.fromarray(scene()).rotate(90, expand=True).save("turned.png")
    annotate("photo.png", "turned.png")
    result = sgg("bag", "pack", "set.json", "packed")
    assert result.exit_code == 1
    assert "turned.png is annotated as 160x120, but is 120x160: draw the boxes" in result.output
    assert len(read_annotations("packed.json").images) == 1


def test_packing_keeps_the_names_that_no_image_uses():
    annotate("photo.png")
    document = json.loads(Path("set.json").read_text())
    document["rel_categories"].append({"id": 1, "name": "under"})
    Path("set.json").write_text(json.dumps(document))
    sgg("bag", "pack", "set.json", "packed")
    assert read_annotations("packed.json").predicates == ("on", "under")
