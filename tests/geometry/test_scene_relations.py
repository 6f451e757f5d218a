import pytest

from sgg_perception.config import Config
from sgg_perception.geometry.scene_relations import Relations
from sgg_perception.graph import Edge, Node


@pytest.mark.parametrize("unseen", [0, 2])
def test_image_relations_join_two_different_visible_nodes(unseen):
    nodes = [Node(i, "cup", 1, (i, 0, i + 9, 9), visible=i != unseen) for i in range(3)]
    stated = [Edge(a, "next_to", b, 0.9) for a in range(3) for b in range(3)]
    joined = {
        (edge.subject, edge.object) for edge in Relations(nodes, stated, None, Config()).edges()
    }
    assert joined == {(1, 2 - unseen), (2 - unseen, 1)}
