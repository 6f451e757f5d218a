"""`sgg describe`, `sgg pddl` and `sgg ask`."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from sgg_perception.cli import main
from sgg_perception.io.graph_json import graph_to_json
from sgg_perception.planning import DOMAIN
from tests.planning.places import PHOTO
from tests.world.rooms import BOX, MUG, ROOM, Room


def sgg(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "room"
    room = Room(world_file=str(path))
    room.watch([*ROOM, MUG, BOX])
    room.scene.world.close()
    return path


@pytest.fixture
def graphs(tmp_path):
    path, first = tmp_path / "graphs.jsonl", replace(PHOTO, nodes=PHOTO.nodes[:1], edges=())
    path.write_text(f"{graph_to_json(first)}\n{graph_to_json(PHOTO)}\n")
    return path


def test_a_world_is_described(world):
    assert "2 of 3 objects chosen" in sgg("describe", world, "--on", "table")
    near_mug = sgg("describe", world, "--near", "-0.3,1.4", "--radius", 0.1, "--format", "facts")
    assert "(is_cup" in near_mug and "(unknown" not in near_mug
    assert "is not numbers" in sgg("describe", world, "--near", "here", status=2)
    assert "is for a graph" in sgg("describe", world, "--predicate", "on", status=2)
    assert "not for a world" in sgg("describe", world, "--graph", 0, status=2)


def test_the_last_graph_is_described_unless_another_is_asked_for(graphs):
    assert "  cup #1" in sgg("describe", graphs)
    assert "cup" not in sgg("describe", graphs, "--graph", 0)
    assert "its last is 1" in sgg("describe", graphs, "--graph", 2, status=1)
    said = sgg("describe", graphs, "--format", "sentences", "--predicate", "on", "--label", "mug")
    assert said.splitlines()[2:] == ["In the image, the cup #1 is on the dining table #0."]
    assert sgg("describe", graphs.parent) == sgg("describe", graphs)
    graphs.write_bytes(b"\xff\xd8 a photograph")
    assert "the graphs that `sgg run` makes" in sgg("describe", graphs, status=1)
    graphs.write_text("")
    assert "holds no graph" in sgg("describe", graphs, status=1)


def test_pddl_files_are_written_and_a_changed_one_is_kept(world, tmp_path):
    out = tmp_path / "task"
    assert "with 2 goals" in sgg("pddl", world, "--clear", "table", "--out", out)
    assert (out / "domain.pddl").read_text() == DOMAIN
    fetch = "pddl", world, "--fetch", "mug", "--out", out
    assert "problem.pddl exists" in sgg(*fetch, status=1)
    sgg(*fetch, "--force")
    assert "(holding cup_" in (out / "problem.pddl").read_text()
    small = sgg("pddl", world, "--clear", "table", "--longest-item", 0.15, "--out", tmp_path)
    assert "cannot be moved, and stay: unknown_" in small
    assert "give a goal" in sgg("pddl", world, status=2)


@pytest.mark.parametrize(
    ("name", "text"),
    [("domain.pddl", f"{DOMAIN}; my change"), ("problem.pddl", "(define (problem mine))")],
)
def test_not_even_force_replaces_a_users_pddl(world, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    said = sgg("pddl", world, "--fetch", "mug", "--out", tmp_path, "--force", status=1)
    assert "not even --force" in said
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


def test_a_world_is_asked(world):
    assert "find_objects" in {schema["name"] for schema in json.loads(sgg("ask", world))}
    answer = json.loads(sgg("ask", world, "find_objects", '{"label": "mug"}'))
    assert [each["label"] for each in answer["objects"]] == ["cup"]
    assert "no object 99" in sgg("ask", world, "get_object", '{"id": 99}', status=1)
