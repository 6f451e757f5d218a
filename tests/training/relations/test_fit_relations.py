from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from sgg_perception.cli.train_relations import command
from sgg_perception.errors import InputError
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.models.relations.predictor import RelationModel, load_relation_model
from sgg_perception.training.relations import fit_relations as relations
from sgg_perception.training.relations.fit_relations import Recipe, train_relations
from sgg_perception.training.relations.simulated_rooms import simulate_room
from sgg_perception.training.relations.vocabulary import robot_relations


@pytest.fixture
def shelves(tmp_path):
    """Two cups in a row, where only the layout tells the predicate."""
    rng, images = np.random.default_rng(0), []
    for _ in range(60):
        x, y = rng.uniform(0, 400, 2)
        boxes = np.array([[x, y, x + 50, y + 50], [x + 70, y, x + 120, y + 50]], np.float32)
        said = [(0, "Left of", 1), (1, "guarded by", 0)]
        images.append(AnnotatedImage(Path("x"), 640, 480, boxes, ["cup"] * 2, [False] * 2, said))
    write_annotations(tmp_path / "shelves.json", images)
    return tmp_path / "shelves.json"


def two_cups(model):
    boxes = torch.tensor([[[200.0, 90, 250, 140], [270, 90, 320, 140]]])
    return model(boxes, torch.tensor([640.0, 480]), torch.ones(1, 2, 1), torch.ones(1, 2))[0]


@pytest.mark.parametrize("steps", ["0", "3"])
def test_the_command_learns_a_users_own_predicates(shelves, tmp_path, steps, monkeypatch):
    monkeypatch.setattr(relations, "_LEAST_UPDATES", 100)
    arguments = [str(shelves), "--out", str(tmp_path / "own.safetensors"), "--steps", steps]
    assert CliRunner().invoke(command, arguments).exit_code == 0
    model = load_relation_model(arguments[2], ["cup"])
    probs = two_cups(model)
    assert model.predicates == ("guarded_by", "left_of")
    assert min(probs[0, 1, 1], probs[1, 0, 0]) > 0.8
    assert "--force" in str(CliRunner().invoke(command, arguments).exception)


def test_the_baseline_counts_classes_and_takes_a_table_of_counts(shelves, tmp_path):
    baseline = Recipe(steps=None)
    probs = two_cups(RelationModel(train_relations([shelves], baseline), ["cup"]))
    assert probs[0, 1].tolist() == pytest.approx([0.5, 0.5], abs=1e-4)
    table = tmp_path / "counts.csv"
    table.write_text("subject,predicate,object,count\ncup,left of,cup,2400\n")
    probs = two_cups(RelationModel(train_relations([shelves], baseline, table), ["cup"]))
    assert probs[0, 1].tolist() == pytest.approx([0.25, 0.75], abs=1e-4)
    table.write_text("subject,predicate,object,count\ncup,on,cup,many\n")
    with pytest.raises(InputError, match=r"counts\.csv, line 2"):
        train_relations([shelves], baseline, table)


def test_the_seed_decides_the_result(shelves, monkeypatch):
    monkeypatch.setattr(relations, "_LEAST_UPDATES", 20)
    recipes = [Recipe(robot=True, rooms=20, epochs=1, seed=seed) for seed in (1, 1, 2)]
    results = [two_cups(RelationModel(train_relations([shelves], r), ["cup"])) for r in recipes]
    assert torch.equal(results[0], results[1])
    assert not torch.equal(results[0], results[2])


def test_a_file_without_relations_is_refused(tmp_path):
    write_annotations(tmp_path / "boxes.json", [])
    with pytest.raises(InputError, match=r"boxes\.json: there are no rel_annotations"):
        train_relations([tmp_path / "boxes.json"], Recipe())


@pytest.mark.parametrize(
    ("triplet", "meaning"),
    [
        (("cup", "on_the_top_of", "table"), [("on", False), ("under", True)]),
        (("shirt", "on", "person"), [("wearing", True)]),
        (("man", "in", "shirt"), [("wearing", False)]),
        (("car", "has", "wheel"), [("attached_to", True)]),
        (("person", "sit_on", "horse"), [("riding", False)]),
        (("person", "in", "chair"), [("sitting_on", False)]),
        (("sky", "above", "tree"), []),
    ],
)
def test_synonyms_merge_into_the_robots_words(triplet, meaning):
    assert list(robot_relations(*triplet)) == meaning


def test_simulated_relations_agree_with_the_picture():
    rng, agree = np.random.default_rng(0), {"on": [], "in_front_of": []}
    for room in (simulate_room(rng) for _ in range(100)):
        for subject, word, target in room.relations:
            a, b = room.boxes[subject], room.boxes[target]
            if word == "on":
                agree[word].append(b[1] <= a[3] <= b[3] and a[0] < b[2] and b[0] < a[2])
            elif word == "in_front_of":
                agree[word].append(a[3] >= b[3])
    assert all(len(found) > 100 and np.mean(found) > 0.85 for found in agree.values())
