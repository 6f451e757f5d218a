"""The messages that go with each graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sgg_perception.graph import SceneGraph
from sgg_perception.integration.vision import detections_2d, detections_3d
from sgg_perception.io.messages import Types, ids_to_message
from sgg_perception.viz.markers import graph_to_markers
from sgg_perception.world_state import WorldObject


class GraphOutput(NamedTuple):
    type_name: str
    make: Callable[[SceneGraph, Mapping[int, WorldObject], Types], Any]
    """It also gets the graph's `shown_objects`."""


GRAPH_OUTPUTS = {
    "masks": GraphOutput(
        "sensor_msgs/msg/Image", lambda graph, _, types: ids_to_message(graph, types)
    ),
    "markers": GraphOutput(
        "visualization_msgs/msg/MarkerArray", lambda graph, _, types: graph_to_markers(graph, types)
    ),
    "detections_2d": GraphOutput(
        "vision_msgs/msg/Detection2DArray", lambda graph, _, types: detections_2d(graph, types)
    ),
    "detections_3d": GraphOutput("vision_msgs/msg/Detection3DArray", detections_3d),
}
"""By the topic's name under the graph's."""
