import json

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from sgg_perception import Config, Pipeline
from sgg_perception.cli import main

MODEL = "tests.tracking.patch_model.PatchModel"
RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def sgg(tmp_path):
    def run(*arguments):
        settings = ["--set", f"model={MODEL}", "--set", f"taught_file={tmp_path / 'taught.json'}"]
        return CliRunner().invoke(main, ["teach", *map(str, arguments), *settings])

    return run


def picture(middle=RED, corner=BLUE):
    rgb = np.zeros((100, 100, 3), np.uint8)
    rgb[35:65, 35:65], rgb[5:30, 5:30] = middle, corner
    return rgb


@pytest.fixture
def photo(tmp_path):
    cv2.imwrite(str(tmp_path / "photo.png"), picture()[..., ::-1])
    return tmp_path / "photo.png"


def names(tmp_path):
    """What a red and a blue patch are called, in a picture where they have traded places."""
    pipeline = Pipeline(Config(model=MODEL, taught_file=str(tmp_path / "taught.json")))
    return [node.label for node in sorted(pipeline(picture(BLUE, RED)).nodes, key=lambda n: n.box)]


def test_teach_list_and_forget(sgg, photo, tmp_path):
    assert "Nothing is taught" in sgg("--list").output
    output = sgg("charger", photo).output
    assert "the object at 35 35 65 65 is now charger\n1 of 1 are found again" in output
    assert "charger: 1 example. One example cannot be checked" in output
    assert names(tmp_path) == ["charger", "unknown"]
    assert sgg("plug", photo, "--box", 4, 4, 31, 31).exit_code == 0
    assert sgg("--list").output == "charger: 1 example\nplug: 1 example\n"
    assert sgg("--forget", "charger").exit_code == 0
    assert names(tmp_path) == ["unknown", "plug"]


def test_teach_from_annotations(sgg, photo, tmp_path):
    coco = {
        "images": [{"id": 1, "file_name": photo.name, "width": 100, "height": 100}],
        "categories": [{"id": 1, "name": "plug"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [5, 5, 25, 25]}],
    }
    path = tmp_path / "boxes.json"
    path.write_text(json.dumps(coco))
    assert "the nearest class is 'plug'" in sgg("plugs", "--annotations", path).output
    assert sgg("plug", "--annotations", path).exit_code == 0
    assert names(tmp_path) == ["unknown", "plug"]


def test_a_click_one_thing_and_a_negative_example(sgg, photo, tmp_path):
    assert sgg("my plug", photo, "--at", 10, 10, "--instance").exit_code == 0
    assert sgg("charger", photo, "--at", 50, 50).exit_code == 0
    assert names(tmp_path) == ["charger", "my plug"]
    assert "is now unknown" in sgg("charger", photo, "--not").output
    assert sgg("--list").output == "charger: 1 negative example\nmy plug (one thing): 1 view\n"
    assert "my plug: 1 example." in sgg("--check").output
    assert "no object was found at the point" in sgg("plug", photo, "--at", 90, 90).output


def test_every_class_of_a_yolo_folder(sgg, photo, tmp_path):
    (tmp_path / "classes.txt").write_text("plug\ncharger\nunused\n")
    photo.with_suffix(".txt").write_text("0 .175 .175 .25 .25\n1 .5 .5 .3 .3\n")
    assert "2 of 2 are found again" in sgg("--annotations", tmp_path).output
    assert names(tmp_path) == ["charger", "plug"]


def test_one_unusable_picture_teaches_nothing(sgg, photo, tmp_path):
    cv2.imwrite(str(tmp_path / "blank.png"), picture() * 0)
    (tmp_path / "text.png").write_text("no picture")
    for name in ("blank.png", "text.png"):
        result = sgg("charger", photo, tmp_path / name)
        assert result.exit_code == 1
        assert name in result.output
    assert not (tmp_path / "taught.json").exists()


def test_a_damaged_file_is_an_error(sgg, photo, tmp_path):
    (tmp_path / "taught.json").write_text("{")
    result = sgg("charger", photo)
    assert (result.exit_code, (tmp_path / "taught.json").read_text()) == (1, "{")
    assert "taught.json is damaged" in result.output


@pytest.mark.parametrize("arguments", [[], ["charger"], ["--forget"], ["--list", "charger"]])
def test_an_incomplete_command_shows_its_usage(sgg, arguments):
    result = sgg(*arguments)
    assert result.exit_code == 2
    assert "give LABEL with PICTURES" in result.output
