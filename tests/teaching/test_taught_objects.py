import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.boxes import node_boxes
from sgg_perception.errors import InputError
from sgg_perception.models.protocol import Regions
from sgg_perception.teaching.taught_objects import TaughtObjects
from tests.geometry.rendering import standing
from tests.tracking.scripts import ids, play, view

LOOKS = np.eye(8, dtype=np.float32)


class Rendered:
    """A pipeline whose model gives the objects of whichever rendered shot it is shown."""

    classes, predicates, reads_pixels = ("cup", "dining table"), ("on",), False

    def __init__(self, **settings):
        self.pipeline = Pipeline(Config(**settings), model=self)
        self.taught, self.teach = self.pipeline.scene.taught, self.pipeline.teach

    def __call__(self, shown, frame=None):
        if frame is not None:
            self._nodes = shown.nodes
            return self.pipeline(frame)
        nodes, count = self._nodes, len(self._nodes)
        looks = [node.appearance for node in nodes if node.appearance is not None]
        return Regions(
            node_boxes(nodes),
            np.reshape([[0.99 * (n.label == c) for c in self.classes] for n in nodes], (-1, 2)),
            np.zeros((count, count, 1)),
            np.full(count, 0.99),
            appearance=np.array(looks) if looks else None,
        )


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
    """A pipeline that was taught the unknown object as a charger."""
    scene = Rendered(taught_file=str(path))
    scene.teach("camera", ids(scene(*SHOT.at(0)))["unknown"], " phone  charger ")
    return scene


def labels(graph):
    return [node.label for node in graph.nodes]


def test_a_taught_node_keeps_its_id_and_has_its_name_in_the_next_graph(scene):
    graph = scene(*SHOT.at(0.03))
    assert labels(graph) == ["dining table", "cup", "phone charger"]
    charger = graph.nodes[2]
    assert (charger.id, charger.unknown, charger.source) == (3, False, "taught")
    assert graph.events == ()


def test_lessons_survive_a_restart_and_apply_to_photographs(scene, path):
    again = Rendered(taught_file=str(path))
    assert list(again.taught.labels()) == ["phone charger"]
    assert "phone charger" in labels(again(*SHOT.at(0, stream=None)))
    assert "phone charger" not in labels(again(*with_looks(PLAIN, 3).at(0, stream=None)))


def test_another_models_lessons_are_kept_but_not_used(scene, path):
    other = Rendered(taught_file=str(path), model="hf:other")
    assert "unknown" in labels(other(*SHOT.at(0)))
    other.taught.add([("plug", LOOKS[0])])
    assert list(scene.taught.labels()) == ["phone charger", "plug"]


def test_forgetting_in_another_process_unnames_even_remembered_nodes(scene, path):
    nothing = replace(SHOT, seen=replace(SHOT.seen, nodes=()))
    assert "phone charger" in labels(play([nothing] * 5, 6, scene=scene, start=0.1)[-1])
    TaughtObjects(str(path), "detr").forget("Phone Charger")
    assert labels(scene(*nothing.at(1))) == ["dining table", "cup", "unknown"]
    with pytest.raises(InputError, match="was not taught"):
        scene.taught.forget("phone charger")


def test_teaching_a_node_again_corrects_its_name(scene):
    play([SHOT] * 12, 6, scene=scene, start=0.1)
    scene.teach("camera", 3, "plug")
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
    scene = Rendered(taught_file=str(path))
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
        (b'{"version": 3, "lessons": {}}', "format version 3"),
    ],
)
def test_a_damaged_file_is_reported_and_never_overwritten(scene, path, caplog, contents, cause):
    scene(*SHOT.at(0.1))
    path.write_bytes(contents)
    for change in (lambda: scene.teach("camera", 2, "mug"), lambda: scene.taught.forget("mug")):
        with pytest.raises(InputError, match=cause):
            change()
    assert "phone charger" in labels(play([SHOT] * 12, 6, scene=scene, start=1)[-1])
    assert cause in scene.taught.problem
    assert caplog.text.count(cause) == 1
    assert "unknown" in labels(Rendered(taught_file=str(path))(*SHOT.at(0)))
    assert path.read_bytes() == contents


def test_a_failed_write_leaves_the_old_file(scene, path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        scene.teach("camera", 2, "mug")
    assert path.read_bytes() == before
    assert "mug" not in labels(scene(*SHOT.at(0.1)))


def test_processes_that_teach_at_once_lose_nothing(path):
    program = (
        "import sys, numpy\n"
        "from sgg_perception.teaching.taught_objects import TaughtObjects\n"
        "taught = TaughtObjects(sys.argv[1], 'detr')\n"
        "print(flush=True); sys.stdin.read()\n"
        "for look in numpy.eye(50)[sys.argv[2] == 'b' :: 2]: taught.add([(sys.argv[2], look)])"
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
        "version": 2,
        "examples": [{"label": "plug", "model": "detr", "appearance": [1] + [0] * 7}],
    }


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


def test_one_label_is_not_both_a_kind_and_one_thing(path):
    taught = TaughtObjects(str(path), "detr")
    taught.add([("mug", LOOKS[0])])
    taught.add([("my mug", LOOKS[0])], "instance")
    with pytest.raises(InputError, match="both a kind and one particular thing"):
        taught.add([("mug", LOOKS[1])], "instance")
    assert taught.labels() == {"mug": 1, "my mug": 1}


def test_one_look_can_be_refused_two_labels_and_a_refusal_names_nothing(path):
    taught = TaughtObjects(str(path), "detr")
    taught.add([("mug", LOOKS[0]), ("cup", LOOKS[0])], "not")
    taught.refresh()
    assert (taught.labels(), taught.names()) == ({"cup": 1, "mug": 1}, set())
