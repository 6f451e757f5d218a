import json

import numpy as np
import pytest

from sgg_perception.planning.tools import WorldTools
from tests.world.rooms import BOX, MUG, ROOM, Room


@pytest.fixture(scope="module")
def tools():
    room = Room()
    room.watch([*ROOM, MUG, BOX])
    return WorldTools(room.world)


def test_each_schema_is_valid_and_plain_enough_for_any_model(tools):
    checker = pytest.importorskip("jsonschema").Draft202012Validator
    schemas = json.loads(json.dumps(tools.schemas()))
    for schema in schemas:
        checker.check_schema(schema["parameters"])
        assert schema["description"] and callable(getattr(tools, schema["name"]))
        for argument in schema["parameters"]["properties"].values():
            assert argument["description"] and isinstance(argument["type"], str)
    places = checker(next(s["parameters"] for s in schemas if s["name"] == "find_free_places"))
    assert places.is_valid({"length": 0.1, "width": 0.1, "near": [0, 1]})
    assert not places.is_valid({"length": 0.1}) and not places.is_valid({"length": 1, "width": 0})


def test_a_model_finds_a_mug_and_a_place_for_it(tools):
    def call(name, **arguments):
        return json.loads(tools.call(name, json.dumps(arguments)))

    (mug,) = call("find_objects", label="mugs", near=None, colour=None)["objects"]
    assert mug["position"] == pytest.approx(MUG.centre, abs=0.03)
    assert f"cup #{mug['id']}" in call("describe_world", on=mug["on"])["description"]
    assert mug["id"] in call("get_object", id=str(mug["on"]))["carries"]
    (place,) = call("find_free_places", length=0.1, width=0.1, on=mug["on"], limit=1)["places"]
    assert place["position"][2] == pytest.approx(0.75, abs=0.02)
    assert [call("find_objects", on=mug["on"], limit=n)["more"] for n in (1, 2)] == [True, False]
    (pose,) = call("find_facing_poses", id=mug["id"], limit=1)["poses"]
    x, y, _ = np.subtract(MUG.centre, pose["position"])
    assert pose["yaw"] == pytest.approx(np.arctan2(y, x), abs=0.1)
    assert json.loads(tools.call("describe_world")) == tools.describe_world()


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("schemas", "", "the tools are describe_world"),
        ("find_objects", "{label: mug}", "not JSON"),
        ("find_objects", '["mug"]', "a JSON object"),
        ("find_objects", {"color": "red"}, "color cannot be"),
        ("find_objects", {"colour": "teal"}, "the colours are"),
        ("find_objects", '{"near": [NaN, 0]}', "near[0] cannot be"),
        ("find_objects", {"limit": 10**6}, "limit cannot be"),
        ("get_object", {}, "id is missing"),
        ("get_object", {"id": 99}, "no object 99"),
    ],
)
def test_a_mistake_comes_back_as_text_for_the_model(tools, name, arguments, cause):
    assert cause in json.loads(tools.call(name, arguments))["error"]
