from dataclasses import replace

import pytest

from tests.geometry.rendering import FLOOR, Thing, render, standing
from tests.tracking.scripts import builder, holds, view


@pytest.mark.parametrize(
    ("upper", "lower", "rests"),
    [("cup", "box", True), ("handle", "box", False), ("cup", "cabinet door", False)],
)
def test_a_mounted_part_neither_rests_nor_bears(upper, lower, rests):
    base = standing(lower, 0, 1.5, (0.25, 0.2, 0.1))
    shot = view(base, standing(upper, 0, 1.5, base=base.high[2]))
    assert holds(builder()(shot.seen, shot.frame), 4, "on", 3, "metric") == rests


def test_a_cabinet_keeps_the_points_of_its_drawers():
    body = Thing("cabinet", (0, 1.5, 0.25), (0.4, 0.8, 0.5))
    drawers = [Thing("cabinet door", (0, 1.09, z), (0.4, 0.02, 0.25)) for z in (0.125, 0.375)]
    shot = render([FLOOR, body, *drawers], (0, 0, 1.5), (0, 1.4, 0.3))
    top, *_, lowest = sorted(shot.seen.nodes, key=lambda node: node.box[1])
    whole = replace(top, box=(*top.box[:3], lowest.box[3]))
    seen = replace(shot.seen, nodes=(whole, *shot.seen.nodes[1:]))
    assert builder()(seen, shot.frame).nodes[0].size[2] > 0.35, "and is not its top alone"
