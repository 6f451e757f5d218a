"""What the manual of release 0.1 showed still works."""

from hashlib import sha256
from importlib import import_module
from pathlib import Path

import click
import numpy as np
import pytest
import yaml

from sgg_perception import Config, Pipeline
from sgg_perception.cli import main
from sgg_perception.models.protocol import Regions

ROOT = Path(__file__).parents[2]
INTERFACE = yaml.safe_load((Path(__file__).parent / "0.1" / "interface.yaml").read_text())
IMPORTS = {
    "": "Config Edge Frame Node Pipeline SceneGraph",
    ".config": "Config",
    ".config.reference": "",
    ".errors": "SggError",
    ".evaluation.results": "evaluate",
    ".io.bags": "BagWriter typestore",
    ".io.inputs": "read_graphs",
    ".io.messages": "graph_from_message image_to_message",
    ".models.protocol": "Regions",
    ".openset": "infer",
    ".planning": "find find_nodes to_networkx to_pddl to_sentences",
    ".planning.formats": "to_sentences",
    ".ros.client": "SceneClient",
    ".ros.harness": "Harness",
    ".ros.message_types": "TYPES",
    ".ros.process": "NodeProcess stay_on_this_machine",
    ".ros.replay": "replay",
    ".ros.testing": "sgg_node",
}
DEFINITIONS = {
    "msg/SceneEdge.msg": "0bdbc64cee3d",
    "msg/SceneEvent.msg": "7528a5ceced0",
    "msg/SceneGraph.msg": "a43e3cbe80cd",
    "msg/SceneNode.msg": "6c57ee67b80b",
    "srv/Forget.srv": "fd5454d90620",
    "srv/ListTaught.srv": "1355ed1c1e67",
    "srv/Query.srv": "15fe73a8241b",
    "srv/Teach.srv": "cbd78e43cf88",
}


@pytest.mark.parametrize("module", IMPORTS)
def test_import_paths(module):
    if module.startswith(".ros"):
        pytest.importorskip("rclpy")
    found = import_module(f"sgg_perception{module}")
    assert [name for name in IMPORTS[module].split() if not hasattr(found, name)] == []


@pytest.mark.parametrize("words", INTERFACE["commands"])
def test_commands_and_their_options(words):
    command = main
    for word in words.split():
        command = command.get_command(click.Context(command), word)
    options = {name for parameter in command.params for name in parameter.opts}
    assert set(INTERFACE["commands"][words]) <= options


def test_settings_take_the_values_that_they_had():
    config = Config().updated(INTERFACE["settings"]).model_dump(mode="json")
    assert {name: config[name] for name in INTERFACE["settings"]} == INTERFACE["settings"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("method", "none threshold energy initial simple full"),
        ("image_qos", "auto reliable best_effort"),
        ("converter", "builtin cv_bridge"),
        ("near_rule", "symmetric paper"),
        ("precision", "auto fp32 fp16 bf16 int8"),
    ],
)
def test_settings_keep_their_choices(name, values):
    for value in values.split():
        assert getattr(Config().updated({name: value}), name) == value


@pytest.mark.parametrize("path", DEFINITIONS)
def test_message_definitions(path):
    """A changed one would cut off built planners and recorded bags."""
    lines = (line.partition("#")[0].strip() for line in (ROOT / path).read_text().splitlines())
    assert sha256("\n".join(filter(None, lines)).encode()).hexdigest()[:12] == DEFINITIONS[path]


def test_the_manuals_own_model():
    class MyModel:
        classes, predicates = ("cup", "table"), ("on",)

        def __call__(self, frame):
            return Regions(
                boxes=np.array([[40, 30, 80, 90], [0, 80, 200, 150]]),
                class_probs=np.array([[0.98, 0.0], [0.0, 0.97]]),
                predicate_probs=np.array([[[0], [0.9]], [[0], [0]]]),
                objectness=np.array([0.9, 0.8]),
            )

    graph = Pipeline(model=MyModel())(np.zeros((150, 200, 3), np.uint8))
    names = {node.id: node.label for node in graph.nodes}
    assert ("cup", "on", "table") in {(names[s], p, names[o]) for s, p, o, *_ in graph.edges}
