import cv2
import numpy as np
import pytest
from skimage import data

from sgg_perception import Config, Pipeline
from sgg_perception.models.protocol import Regions

RED, GREEN = (255, 0, 0), (0, 255, 0)


class Blobs:
    """Red is a cup on each table, and green a table. Half a cup is taken for a bowl."""

    classes, predicates = ("cup", "table", "bowl"), ("on",)

    def __init__(self):
        self.shapes = []

    def __call__(self, frame):
        self.shapes.append(frame.rgb.shape[:2])
        rows = []
        for kind in (0, 1):
            stats = cv2.connectedComponentsWithStats(frame.rgb[..., kind])[2][1:]
            for x, y, width, height, _ in stats:
                rows.append((x, y, x + width, y + height, kind or 2 * (min(width, height) < 30)))
        table = np.reshape(rows, (-1, 5)).astype(int)
        kinds, count = table[:, 4], len(table)
        on = 0.9 * np.outer(kinds == 0, kinds == 1)[..., None]
        masks = np.ones((count, 8, 8))
        return Regions(table[:, :4], 0.95 * np.eye(3)[kinds], on, np.full(count, 0.95), masks=masks)


def panorama(length, step):
    rgb = np.zeros((100, length, 3), np.uint8)
    rgb[70:90, 10:-10] = GREEN
    cups = [(x, 40, x + 30, 70) for x in range(15, length - 45, step)]
    for x0, y0, x1, y1 in cups:
        rgb[y0:y1, x0:x1] = RED
    return rgb, cups


@pytest.mark.parametrize(("length", "step"), [(400, 47), (533, 61), (800, 83), (3000, 190)])
def test_each_object_is_found_once_and_whole_with_its_relations(length, step):
    rgb, cups = panorama(length, step)
    graph = Pipeline(Config(refine_relations=False, masks=True), model=Blobs())(rgb)
    (table,) = (node for node in graph.nodes if node.label == "table")
    assert sorted(node.box for node in graph.nodes if node is not table) == cups
    assert table.box == (10, 70, length - 10, 90)
    assert table.mask.pixels()[70:90, 10:-10].mean() > 0.95
    on_table = {edge.subject for edge in graph.edges if edge[1:3] == ("on", table.id)}
    assert len(on_table) == len(cups)


def test_a_tall_picture_is_tiled_too():
    rgb, cups = panorama(500, 53)
    graph = Pipeline(model=Blobs())(rgb.transpose(1, 0, 2))
    found = sorted(node.box for node in graph.nodes if node.label != "table")
    assert found == [(y0, x0, y1, x1) for x0, y0, x1, y1 in cups]


@pytest.mark.parametrize(("shape", "passes"), [((90, 210), 1), ((2, 7000), 1), ((40, 9000), 16)])
def test_ordinary_shapes_and_slivers_take_one_pass_and_no_picture_very_many(shape, passes):
    Pipeline(model=(model := Blobs()))(np.zeros((*shape, 3), np.uint8))
    assert len(model.shapes) == passes


@pytest.mark.parametrize("views", [3, 6])
def test_the_real_model_finds_the_cup_in_each_view(views, real_model):
    graph = Pipeline(model=real_model)(np.tile(data.coffee(), (1, views, 1)))
    cups = sorted(int(node.centroid[0] // 600) for node in graph.nodes if node.label == "cup")
    assert cups == list(range(views))
