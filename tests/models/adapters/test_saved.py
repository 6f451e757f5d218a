import json

import numpy as np
import pytest

from sgg_perception import Pipeline
from sgg_perception.config import Config
from sgg_perception.errors import InputError, ModelError
from sgg_perception.frame import Frame
from sgg_perception.models.adapters.saved import SavedModel

MANIFEST = {
    "version": 1,
    "classes": ["__background__", "cup", "table"],
    "predicates": ["__background__", "on", "In front of"],
}
ARRAYS = {
    "boxes": [[0, 0, 5, 5], [140, 75, 160, 105], [50, 100, 250, 200]],
    "image_size": [320, 240],
    "class_probs": [[0.99, 0.01, 0], [0.02, 0.98, 0], [0.03, 0, 0.97]],
    "pairs": [[1, 2]],
    "predicate_probs": [[0.1, 0.8, 0.1]],
}
BLACK = np.zeros((480, 640, 3), np.uint8)
PHOTO = Frame(BLACK, source="photos/day.1/desk.jpg")


def save(folder, name="desk", **changes):
    (folder / "model.json").write_text(json.dumps(MANIFEST))
    (folder / name).parent.mkdir(exist_ok=True)
    arrays = {key: value for key, value in (ARRAYS | changes).items() if value is not None}
    np.savez(folder / f"{name}.npz", **arrays)
    return folder


def test_the_pipeline_publishes_an_outside_models_graph_with_geometry(tmp_path):
    graph = Pipeline(Config(model=f"saved:{save(tmp_path)}"))(PHOTO)
    labels = {node.id: node.label for node in graph.nodes}
    assert {n.label: n.box for n in graph.nodes} == {
        "cup": (280, 150, 320, 210),
        "table": (100, 200, 500, 400),
    }
    said = {(labels[e.subject], e.predicate, labels[e.object], e.source) for e in graph.edges}
    assert {("cup", "on", "table", "model"), ("cup", "above", "table", "geometry")} <= said


def test_listed_pairs_equal_a_full_table_and_the_weakest_regions_go(tmp_path):
    table = np.zeros((3, 3, 3))
    table[1, 2] = [0.1, 0.8, 0.1]
    for changes in ({}, {"pairs": None, "predicate_probs": table}):
        model = SavedModel(save(tmp_path, **changes), Config(max_regions=2))
        regions = model(PHOTO)
        assert (model.classes, model.predicates) == (("cup", "table"), ("on", "in_front_of"))
        np.testing.assert_allclose(regions.class_probs, [[0.98, 0], [0, 0.97]], atol=1e-6)
        np.testing.assert_allclose(regions.predicate_probs[0, 1], [0.8, 0.1], atol=1e-6)
        assert np.count_nonzero(regions.predicate_probs) == 2


def test_files_are_found_by_the_longest_path_or_by_stamp(tmp_path):
    for name, width in (("desk", 320), ("day.1/desk", 640), ("15", 160)):
        save(tmp_path, name, image_size=[width, 240])
    model = SavedModel(tmp_path, Config())
    assert model(PHOTO).boxes[0, 2] == 5
    assert model(Frame(BLACK, source="desk.png")).boxes[0, 2] == 10
    assert model(Frame(BLACK, stamp_ns=15, source="desk.mcap", stream="a")).boxes[0, 2] == 20
    with pytest.raises(InputError, match=r"no saved output hall\.npz"):
        model(Frame(BLACK, source="hall.jpg"))


def test_an_image_without_regions_gives_an_empty_graph(tmp_path):
    save(tmp_path, boxes=[], class_probs=[], pairs=[], predicate_probs=[])
    assert Pipeline(Config(model=f"saved:{tmp_path}"))(PHOTO).nodes == ()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"boxes": None}, "no array `boxes`"),
        ({"boxes": [[9, 9, 1, 1]] * 3}, "x0, y0, x1, y1"),
        ({"boxes": np.array([{}], object)}, "pickle"),
        ({"class_probs": [[0.5, 0.5]] * 3}, r"`class_probs` has the shape \(3, 2\)"),
        ({"class_probs": [[4, -2, 1]] * 3}, "not logits"),
        ({"predicate_probs": [[np.nan, 0, 0]]}, "NaN"),
        ({"pairs": [[1, 3]]}, "indices"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, changes, message):
    with pytest.raises(InputError, match=rf"desk\.npz: .*{message}"):
        SavedModel(save(tmp_path, **changes), Config())(PHOTO)


@pytest.mark.parametrize("keep", [0, 3, 200])
def test_a_cut_file_is_named(tmp_path, keep):
    path = save(tmp_path) / "desk.npz"
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(InputError, match=r"desk\.npz"):
        SavedModel(tmp_path, Config())(PHOTO)


@pytest.mark.parametrize(
    ("manifest", "message"), [(MANIFEST | {"version": 2}, "version 2"), ({"version": 1}, "classes")]
)
def test_a_bad_manifest_fails_at_the_start(tmp_path, manifest, message):
    (save(tmp_path) / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match=message):
        SavedModel(tmp_path, Config())


def test_a_photograph_in_a_packed_bag_is_found_by_its_stamp(tmp_path):
    model = SavedModel(save(tmp_path, "15"), Config())
    assert len(model(Frame(BLACK, stamp_ns=15, source="packed")).boxes) == 3
