"""From what the model saw in one frame to the graph that is published."""

from dataclasses import replace

from sgg_perception.config import Config
from sgg_perception.frame import Frame
from sgg_perception.geometry.image_plane import image_edges
from sgg_perception.graph import SceneGraph
from sgg_perception.tracking.taught import TaughtObjects


class SceneBuilder:
    """Adds geometry to each frame's detections."""

    def __init__(self, config: Config, first_epoch: int = 1) -> None:
        self.config = config
        self.taught = TaughtObjects(config.taught_file)

    def __call__(self, seen: SceneGraph, frame: Frame) -> SceneGraph:
        """`seen` holds distinct objects down to half their threshold, and the model's relations."""
        nodes = tuple(n for n in seen.nodes if n.score >= self.config.threshold(n.unknown))
        return replace(seen, nodes=nodes, edges=image_edges(nodes, seen.edges, self.config))

    def reset(self, stream: str | None = None) -> None:
        """Forget one stream's objects, or those of all."""

    def teach(self, stream: str, node_id: int, label: str) -> None:
        """Name a tracked node, and all that look like it. Raises `InputError` with the reason."""
        raise NotImplementedError
