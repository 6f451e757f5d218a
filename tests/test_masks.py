import json
from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as coco_mask

from sgg_perception import Config, Frame, Node, Pipeline, SceneGraph
from sgg_perception.errors import InputError, ModelError
from sgg_perception.io.bags import typestore
from sgg_perception.io.graph_json import graph_from_json, graph_to_json
from sgg_perception.io.messages import ids_from_message, ids_to_message
from sgg_perception.masks import NO_OBJECT, id_image, with_masks, with_masks_from
from tests.stand_in import BLANK, Scripted

TABLE = ((50, 200, 600, 470), "table", 0.99, 0.9)
CUP = ((100, 180, 160, 260), "cup", 0.99, 0.9)


def disc(side=28):
    y, x = (np.mgrid[:side, :side] + 0.5) / side - 0.5
    return (0.5 + side * (0.5 - np.hypot(x, y)) / 2).clip(0, 1).astype(np.float32)


def pipeline_of(rows, soft_masks, **settings):
    model = Scripted(rows)
    model.regions = model.regions._replace(masks=soft_masks)
    return Pipeline(Config(**{"masks": True, **settings}), model=model)


def pixels_by_label(graph):
    return {node.label: node.mask.pixels() for node in graph.nodes}


def ellipse(x0, y0, x1, y1):
    y, x = np.mgrid[:480, :640] + 0.5
    return np.hypot((2 * x - x0 - x1) / (x1 - x0), (2 * y - y0 - y1) / (y1 - y0)) < 1


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("side", [14, 28, 56])
def test_a_mask_is_stretched_over_its_box_and_a_cups_pixels_are_not_the_tables(side):
    graph = pipeline_of([CUP, TABLE], np.array([disc(side), np.ones((side, side))]))(BLANK)
    found = pixels_by_label(graph)
    assert overlap(found["cup"], ellipse(*CUP[0])) > 0.97
    assert (found["table"] == ~found["cup"])[200:470, 50:600].all()
    assert not found["table"][:200].any()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_handle_shows_on_its_door_and_the_door_on_its_cabinet(order):
    boxes = [(0, 0, 100, 100), (5, 5, 95, 95), (80, 40, 90, 60)]
    nodes = tuple(Node(i, "part", 0.9 - i / 10, boxes[i]) for i in order)
    ids = id_image(SceneGraph(120, 100, nodes))
    assert ids[50, [2, 50, 85, 110]].tolist() == [0, 1, 2, NO_OBJECT]


def test_a_thin_thing_with_a_large_box_shows_on_a_smaller_box():
    cable = Node(1, "unknown", 0.9, (0, 0, 112, 112), soft_mask=np.eye(28, dtype=np.float32))
    ids = id_image(SceneGraph(112, 112, (cable, Node(2, "book", 0.9, (20, 20, 90, 90)))))
    assert (ids[50, 50], ids[30, 80]) == (1, 2)


def test_a_mask_keeps_its_place_when_its_box_is_cut_to_the_image():
    box = (-60, 400, 100, 560)
    (found,) = pixels_by_label(pipeline_of([(box, *CUP[1:])], disc()[None])(BLANK)).values()
    assert overlap(found, ellipse(*box)) > 0.97


@pytest.mark.parametrize(
    ("soft_masks", "least", "most"),
    [(None, 4800, 4800), (np.zeros((1, 28, 28)), 4800, 4800), (disc()[None] / 5, 3700, 3850)],
    ids=["none", "empty", "faint"],
)
def test_every_visible_node_has_pixels(soft_masks, least, most):
    assert least <= pixels_by_label(pipeline_of([CUP], soft_masks)(BLANK))["cup"].sum() <= most


def test_a_box_smaller_than_its_mask_keeps_a_pixel():
    speck = np.zeros((28, 28), np.float32)
    speck[6, 6] = 1
    assert (id_image(SceneGraph(9, 9, (Node(4, "", 1, (2, 2, 4, 4), soft_mask=speck),))) == 4).any()


def test_candidates_keep_their_whole_masks():
    graph = pipeline_of([CUP, TABLE], np.ones((2, 28, 28))).candidates(BLANK)
    assert pixels_by_label(graph)["table"].sum() == 550 * 270


def test_a_tracked_node_has_its_latest_mask_and_a_remembered_one_has_none():
    pipeline, rgb = pipeline_of([CUP], np.ones((1, 28, 28))), BLANK.copy()
    pipeline(Frame(rgb, 0, stream="camera"))
    model = pipeline.model
    model.regions = model.regions._replace(masks=disc()[None])
    graph = pipeline(Frame(rgb, 10**8, stream="camera"))
    assert overlap(pixels_by_label(graph)["cup"], ellipse(*CUP[0])) > 0.97
    model.regions = Scripted().regions
    graph = pipeline(Frame(rgb, 10**9, stream="camera"))
    assert [(node.visible, node.mask) for node in graph.nodes] == [(False, None)]
    assert (id_image(graph) == NO_OBJECT).all()


@pytest.mark.parametrize("seed", range(20))
def test_run_lengths_are_those_of_cocos_own_tools(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, 12, 2).tolist()
    x0, y0 = (0, 0) if seed % 2 else (width // 3, height // 3)
    ids = np.full((height, width), NO_OBJECT)
    ids[y0:, x0:] = np.where(random.random(ids[y0:, x0:].shape) < seed / 19, 7, NO_OBJECT)
    graph = SceneGraph(width, height, (Node(7, "cup", 1, (x0, y0, width, height)),))
    expected = coco_mask.encode(np.asfortranarray(ids == 7, np.uint8))
    assert with_masks_from(graph, ids).nodes[0].mask == (
        (height, width),
        expected["counts"].decode(),
    )


def test_json_has_masks_only_when_asked_and_reads_them_back():
    soft_masks = np.array([disc(), disc()])
    assert "mask" not in graph_to_json(pipeline_of([CUP, TABLE], soft_masks, masks=False)(BLANK))
    graph = pipeline_of([CUP, TABLE], soft_masks)(BLANK)
    line = graph_to_json(graph)
    stored = json.loads(line)["nodes"][0]["mask"]
    assert stored["size"] == [480, 640]
    assert (coco_mask.decode(stored) == (id_image(graph) == graph.nodes[0].id)).all()
    assert graph_from_json(line) == graph
    assert (id_image(graph_from_json(line)) == id_image(graph)).all()


@pytest.mark.parametrize("change", [{"size": [48, 64]}, {"counts": "12"}, {"counts": "\n"}])
def test_a_damaged_mask_is_named(change):
    record = json.loads(graph_to_json(pipeline_of([CUP], None)(BLANK)))
    record["nodes"][0]["mask"] |= change
    with pytest.raises(InputError, match=r"nodes\[0\].mask"):
        graph_from_json(json.dumps(record))


@pytest.mark.parametrize("soft_masks", [np.ones((1, 28, 14)), np.full((1, 4, 4), np.nan)])
def test_masks_that_break_the_protocol_are_refused(soft_masks):
    with pytest.raises(ModelError, match=r"masks|NaN"):
        pipeline_of([CUP], soft_masks)(BLANK)


def test_ids_past_16_bits_survive_the_wire():
    graph = SceneGraph(64, 48, (Node(70_000, "cup", 1, (8, 8, 30, 40), soft_mask=disc()),))
    store, kind = typestore(), "sensor_msgs/msg/Image"
    sent = store.serialize_cdr(ids_to_message(graph, store.types), kind)
    ids = ids_from_message(store.deserialize_cdr(sent, kind))
    assert set(ids.ravel().tolist()) == {NO_OBJECT, 70_000}
    bare = replace(graph, nodes=(replace(graph.nodes[0], soft_mask=None),))
    assert with_masks_from(bare, ids) == with_masks(graph)
