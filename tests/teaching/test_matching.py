import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sgg_perception import Config
from sgg_perception.detections import Detections
from sgg_perception.errors import InputError
from sgg_perception.graph import Node
from sgg_perception.teaching.matching import TaughtObjects
from tests.geometry.rendering import standing
from tests.tracking.scripts import builder, ids, play, view

LOOKS = np.eye(8, dtype=np.float32)


def with_looks(shot, offset=0):
    nodes = tuple(replace(node, appearance=LOOKS[node.id + offset]) for node in shot.seen.nodes)
    return replace(shot, seen=replace(shot.seen, nodes=nodes))


PLAIN = view(standing("unknown", -0.3, 1.5), standing("cup", 0.2, 1.5))
SHOT = with_looks(PLAIN)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "folder" / "taught.json"


@pytest.fixture
def scene(path):
    """A builder that was taught the unknown object as a charger."""
    scene = builder(taught_file=str(path))
    scene.teach("camera", ids(scene(*SHOT.at(0)))["unknown"], " phone  charger ")
    return scene


def labels(graph):
    return [node.label for node in graph.nodes]


def test_a_taught_node_keeps_its_id_and_has_its_name_in_the_next_graph(scene):
    graph = scene(*SHOT.at(0.03))
    assert labels(graph) == ["dining table", "phone charger", "cup"]
    charger = graph.nodes[1]
    assert (charger.id, charger.unknown, charger.source) == (2, False, "taught")
    assert graph.events == ()


def test_lessons_survive_a_restart_and_apply_to_photographs(scene, path):
    again = builder(taught_file=str(path))
    assert list(again.taught.labels()) == ["phone charger"]
    assert "phone charger" in labels(again(*SHOT.at(0, stream=None)))
    assert "phone charger" not in labels(again(*with_looks(PLAIN, 3).at(0, stream=None)))


def test_another_models_lessons_are_kept_but_not_used(scene, path):
    other = builder(taught_file=str(path), model="hf:other")
    assert "unknown" in labels(other(*SHOT.at(0)))
    other.taught.add([("plug", LOOKS[0])])
    assert list(scene.taught.labels()) == ["phone charger", "plug"]


def test_forgetting_in_another_process_unnames_even_remembered_nodes(scene, path):
    nothing = replace(SHOT, seen=replace(SHOT.seen, nodes=()))
    assert "phone charger" in labels(play([nothing] * 5, 6, scene=scene, start=0.1)[-1])
    TaughtObjects(str(path), "detr").forget("Phone Charger")
    assert labels(scene(*nothing.at(1))) == ["dining table", "unknown", "cup"]
    with pytest.raises(InputError, match="was not taught"):
        scene.taught.forget("phone charger")


def test_teaching_a_node_again_corrects_its_name(scene):
    play([SHOT] * 12, 6, scene=scene, start=0.1)
    scene.teach("camera", 2, "plug")
    assert list(scene.taught.labels()) == ["plug"]
    assert "plug" in labels(play([SHOT] * 12, 6, scene=scene, start=3)[-1])


@pytest.mark.parametrize(
    ("node_id", "label", "cause"),
    [
        (99, "plug", "no node 99"),
        (3, "  ", "1 to 100 printable"),
        (3, "a\0b", "1 to 100 printable"),
        (3, "Unknown", "reserved"),
        (3, "17", "node's id"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(scene, path, node_id, label, cause):
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        scene.teach("camera", node_id, label)
    assert path.read_bytes() == before


def test_a_model_without_appearances_cannot_be_taught(path):
    scene = builder(taught_file=str(path))
    scene(*PLAIN.at(0))
    with pytest.raises(InputError, match="no appearance"):
        scene.teach("camera", 2, "plug")


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is damaged"),
        (b'{"version": 1, "examples": [{"label": "a", "mod', "is damaged"),
        (b"\xff\xfe\x00", "not UTF-8"),
        (b'{"version": 1, "examples": [{"label": "a", "model": "detr"}]}', "appearance is missing"),
        (b'{"version": 2, "lessons": {}}', "format version 2"),
    ],
)
def test_a_damaged_file_is_reported_and_never_overwritten(scene, path, caplog, contents, cause):
    scene(*SHOT.at(0.1))
    path.write_bytes(contents)
    for change in (lambda: scene.teach("camera", 3, "mug"), lambda: scene.taught.forget("mug")):
        with pytest.raises(InputError, match=cause):
            change()
    assert "phone charger" in labels(play([SHOT] * 12, 6, scene=scene, start=1)[-1])
    assert cause in scene.taught.problem
    assert caplog.text.count(cause) == 1
    assert "unknown" in labels(builder(taught_file=str(path))(*SHOT.at(0)))
    assert path.read_bytes() == contents


def test_a_failed_write_leaves_the_old_file(scene, path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        scene.teach("camera", 3, "mug")
    assert path.read_bytes() == before
    assert "mug" not in labels(scene(*SHOT.at(0.1)))


def test_processes_that_teach_at_once_lose_nothing(path):
    program = (
        "import sys, numpy\n"
        "from sgg_perception.teaching.matching import TaughtObjects\n"
        "taught = TaughtObjects(sys.argv[1], 'detr')\n"
        "print(flush=True); sys.stdin.read()\n"
        "for _ in range(25): taught.add([(sys.argv[2], numpy.random.rand(8))])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    teachers = [subprocess.Popen([sys.executable, "-c", program, path, n], **pipes) for n in "ab"]
    for teacher in teachers:
        teacher.stdout.readline()
    for teacher in teachers:
        teacher.stdin.close()
    assert [teacher.wait() for teacher in teachers] == [0, 0]
    assert TaughtObjects(str(path), "detr").labels() == {"a": 25, "b": 25}


def test_the_default_file_is_in_the_users_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    TaughtObjects("", "detr").add([("plug", LOOKS[0])])
    assert json.loads((tmp_path / "sgg_perception" / "taught.json").read_text()) == {
        "version": 1,
        "examples": [{"label": "plug", "model": "detr", "appearance": [1] + [0] * 7}],
    }


def test_of_nested_boxes_that_look_alike_only_the_best_is_renamed(path):
    taught = TaughtObjects(str(path), "detr")
    taught.add([("mug", LOOKS[0])])
    taught.refresh()
    alike = (0.8 * LOOKS[0] + 0.6 * LOOKS[1]).astype(np.float32)
    boxes = [(0, 0, 90, 60), (20, 0, 60, 50), (200, 0, 240, 50)]
    nodes = [
        Node(i, "unknown", 0.9, box, unknown=True, appearance=look)
        for i, (box, look) in enumerate(zip(boxes, [alike, LOOKS[0], alike], strict=True))
    ]
    assert list(taught.rename(Detections.from_nodes(nodes), 0.5).label) == ["unknown", "mug", "mug"]


def test_composed_and_decomposed_accents_are_one_label(tmp_path):
    composed, decomposed = "caf\u00e9", "cafe\u0301"
    path = tmp_path / "taught.json"
    objects = TaughtObjects(str(path), "detr")
    objects.add([(decomposed, np.ones(2)), (composed, np.zeros(2))])
    assert objects.labels() == {composed: 2}
    path.write_text(path.read_text().replace(composed, decomposed, 1))
    assert objects.labels() == {composed: 2}
    assert Config(classes=[decomposed]).classes == (composed,)
    objects.forget(decomposed)
    assert not objects.labels()


@pytest.mark.parametrize(
    ("looks", "expected"),
    [((0, 2), ["mug", "unknown"]), ((2, 0), ["unknown", "mug"]), ((0, 1), ["mug", "saucer"])],
)
def test_nested_boxes_share_no_name_whichever_is_the_better_but_may_have_two(path, looks, expected):
    taught = TaughtObjects(str(path), "detr")
    taught.add([("mug", LOOKS[0]), ("saucer", LOOKS[1])])
    taught.refresh()
    vectors = np.float32([LOOKS[0], LOOKS[1], 0.8 * LOOKS[0] + 0.6 * LOOKS[2]])[list(looks)]
    boxes = np.float32([(0, 0, 90, 60), (20, 0, 60, 50)])
    seen = Detections(box=boxes, unknown=np.ones(2, bool), appearance=vectors)
    assert list(taught.rename(seen, 0.5).label) == expected


def test_a_label_past_the_limit_is_refused(path):
    with pytest.raises(InputError, match="1 to 100"):
        TaughtObjects(str(path), "detr").add([("a" * 101, LOOKS[0])])


def test_forgetting_what_was_not_taught_lists_what_was(path):
    taught = TaughtObjects(str(path), "detr")
    with pytest.raises(InputError, match="these were: none"):
        taught.forget("mug")
    taught.add([("plug", LOOKS[0])])
    with pytest.raises(InputError, match="these were: plug"):
        taught.forget("mug")


@pytest.mark.parametrize(("fixture", "expected"), [(True, "knob"), (False, "handle")])
def test_a_fixture_is_renamed_as_readily_as_an_unknown_object(path, fixture, expected):
    taught = TaughtObjects(str(path), "model")
    taught.add([("knob", np.float32([1, 0]))])
    taught.refresh()
    node = Node(0, "handle", 0.9, (0, 0, 9, 9), appearance=np.float32([0.6, 0.8]))
    seen = Detections.from_nodes([node]).updated(fixture=np.array([fixture]))
    assert taught.rename(seen, 0.57).label.tolist() == [expected]
