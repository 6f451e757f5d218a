import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from sgg_perception.cli import main
from sgg_perception.config import Config
from sgg_perception.errors import ConfigError, InputError
from sgg_perception.world.world_file import WorldFile, read_world
from tests.geometry.rendering import TABLE_HEIGHT
from tests.sensors.table_scene import table_recording
from tests.world.rooms import BOX, MUG, ROOM, Room, moved

WRITER = """
import itertools, sys, time
from pathlib import Path
from sgg_perception.world.world_file import WorldFile
world = WorldFile(Path(sys.argv[1]), "map", "detr").world
for _ in itertools.count():
    world.rename(1, repr(time.time()))
    print(flush=True)
    time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "new folder" / "kitchen?.world"
    room = Room(world_file=str(path))
    room.watch([*ROOM, MUG, BOX])
    room.world.rename(room.at(BOX).id, "tea (green)")
    room.scene.world.close()
    return path.read_bytes(), room.world


@pytest.fixture
def path(saved, tmp_path):
    (tmp_path / "room.world").write_bytes(saved[0])
    return tmp_path / "room.world"


def sgg(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_restart_keeps_everything_and_notices_what_changed_meanwhile(saved, path):
    room, before = Room(world_file=str(path)), saved[1]
    assert (room.world.state(), room.world.events()) == (before.state(), before.events())
    assert room.world.find(radius=1.5) == before.find(radius=1.5) != []
    mug = room.at(MUG)
    assert room.world.picture(mug.id) == before.picture(mug.id) != b""
    ask = {"footprint": (0.1, 0.1), "on": mug.on}
    assert room.world.free_places(**ask) == before.free_places(**ask) != []
    assert room.watch([*ROOM, BOX, moved(MUG, -0.5, 1.7)]) == [("moved", mug.id)]
    room.scene.world.close()
    assert read_world(path).state() == room.world.state()


def test_one_process_writes_and_a_kill_loses_under_a_second(path):
    command = [sys.executable, "-c", WRITER, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as writer:
        try:
            for _ in range(130):
                writer.stdout.readline()
            with pytest.raises(InputError, match="another process is writing"):
                WorldFile(path, "map", "detr")
            assert len(read_world(path).state().objects) == 3
        finally:
            killed_at = time.time()
            writer.kill()
    with closing(WorldFile(path, "map", "detr")) as file:
        assert killed_at - float(file.world.get(1).label) < 1


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def flip_a_bit(path):
    with closing(sqlite3.connect(path)) as database:
        (record,) = database.execute("SELECT data FROM parts WHERE kind = 'points'").fetchone()
    # Every copy, as some builds of SQLite leave stale ones in free pages.
    spoilt = bytes([record[40] ^ 1]) + record[41:80]
    path.write_bytes(path.read_bytes().replace(record[40:80], spoilt))


@pytest.mark.parametrize(
    ("spoil", "frame", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "map", "is damaged"),
        (flip_a_bit, "map", "is damaged"),
        (lambda path: run_sql(path, "DELETE FROM parts WHERE kind='points'"), "map", "is damaged"),
        (lambda path: path.write_text("my notes"), "map", "not a world file"),
        (lambda path: run_sql(path, "PRAGMA user_version = 2"), "map", "of version 2"),
        (lambda path: None, "odom", "in the frame 'map', but target_frame is 'odom'"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(path, spoil, frame, cause):
    spoil(path)
    before = path.read_bytes()
    for _ in range(2):  # The first refusal must not keep the lock.
        with pytest.raises(InputError, match=cause):
            WorldFile(path, frame, "detr")
    assert path.read_bytes() == before


def test_a_save_that_fails_is_reported_and_made_up_for(path, caplog):
    file = WorldFile(path, "map", "detr")
    run_sql(
        path, "CREATE TRIGGER full BEFORE INSERT ON parts BEGIN SELECT RAISE(FAIL, 'full'); END"
    )
    file.world.rename(1, "kept")
    deadline = time.monotonic() + 30
    while not file.problem and time.monotonic() < deadline:
        time.sleep(0.05)
    assert "cannot be saved" in caplog.text
    run_sql(path, "DROP TRIGGER full")
    file.close()
    assert read_world(path).get(1).label == "kept"


def test_a_part_that_cannot_be_encoded_is_reported(path):
    file = WorldFile(path, "map", "detr")
    file.world.contents.objects[1].votes = {"cup": {"not", "json"}}
    file.world.rename(1, "kept")
    with pytest.raises(InputError, match="cannot be saved"):
        file.close()


def test_show_prints_and_draws_it(path, tmp_path):
    shown = json.loads(sgg("world", "show", path, "--format", "json").output)
    mug, top = (
        next(each for each in shown["objects"] if each["label"] == label)
        for label in ("cup", "dining table")
    )
    assert (shown["version"], shown["frame"], mug["on"]) == (1, "map", top["id"])
    (surface,) = (each for each in shown["surfaces"] if each["object"] == top["id"])
    assert surface["height"] == pytest.approx(TABLE_HEIGHT, abs=0.01)
    pddl = sgg("world", "show", path, "--format", "pddl").output
    assert f"(on cup_{mug['id']} dining_table_{top['id']})" in pddl
    assert "(clear cup_" in pddl and "(clear dining" not in pddl and "(green)" not in pddl
    picture = tmp_path / "plan.png"
    assert "is on the dining table" in sgg("world", "show", path, "--picture", picture).output
    assert np.array(Image.open(picture)).std() > 5
    assert "--force" in sgg("world", "show", path, "--picture", picture).output
    assert sgg("world", "show", path, "--picture", picture, "--force").exit_code == 0
    Image.new("RGB", (4, 4)).save(picture)
    assert "no result" in sgg("world", "show", path, "--picture", picture, "--force").output


def test_run_builds_it_from_a_bag(tmp_path):
    bag, path = tmp_path / "bag.mcap", tmp_path / "bag.world"
    table_recording(7, 200).write(bag)
    settings = "model=tests.sensors.table_scene.RedMug", "target_frame=map", f"world_file={path}"
    arguments = ["run", bag, "--jsonl", "-", *(f"--set={each}" for each in settings)]
    for _ in range(2):
        result = sgg(*arguments)
        assert result.exit_code == 0, result.output
        assert [(each.id, each.label) for each in read_world(path).find()] == [(1, "cup")]
    path.write_text("my notes")
    assert "not a world file" in sgg(*arguments).output


def test_a_world_file_needs_a_frame():
    with pytest.raises(ConfigError, match="needs a target_frame"):
        Config().updated({"world_file": "room.world"})
