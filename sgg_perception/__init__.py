"""Scene graphs from camera images: known objects, unknown objects and their relations."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.frame import Frame
    from sgg_perception.graph import Edge, Node, SceneGraph
    from sgg_perception.pipeline import Pipeline

__all__ = ["Config", "Edge", "Frame", "Node", "Pipeline", "SceneGraph"]
__version__ = "0.2.0"

# Lets a source checkout find the `msg` and `srv` modules that colcon generates elsewhere.
__path__ = extend_path(__path__, __name__)

_MODULES = {"Config": "config", "Frame": "frame", "Pipeline": "pipeline"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a planner that only needs the messages never loads torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'graph')}"), name)
