import cv2
import pytest
from click.testing import CliRunner

from sgg_perception import Config, Pipeline
from sgg_perception.cli import main
from tests.teaching.feature_model import RED, picture

MODEL = "tests.teaching.feature_model.FeatureModel"
PINK, YELLOW = (200, 0, 255), (140, 255, 0)


@pytest.fixture
def sgg(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for n in range(4):
        patches = [(RED, 20 + 10 * n, 20), (YELLOW, 200, 20 + 10 * n), (PINK, 100, 150)]
        cv2.imwrite(f"{n}.png", picture(*patches[: (3, 2, 2, 1)[n]])[..., ::-1])
    settings = ["--set", f"model={MODEL}", "--set", "taught_file=taught.json"]
    return lambda *words: CliRunner().invoke(main, [*words, *settings])


def test_naming_a_group_teaches_it_and_it_is_unknown_no_more(sgg, tmp_path):
    output = sgg("unknowns", ".", "--likeness", "0.8").output
    assert "group-01.jpg: 4 sightings" in output and "2 groups, and 1 more of under 3" in output
    assert cv2.imread("unknowns/group-02.jpg").shape[1] > 800
    output = sgg("teach", "brick", "--group", "unknowns/group-01.jpg", "--without", "2").output
    assert "Taught brick" in output
    pipeline = Pipeline(Config(model=MODEL, taught_file="taught.json", taught_threshold=0.8))
    nodes = pipeline(picture((RED, 150, 150), (YELLOW, 10, 10))).nodes
    assert {node.label: node.box[0] for node in nodes} == {"brick": 150, "unknown": 10}

    assert "--force" in sgg("unknowns", ".").output
    (tmp_path / "unknowns" / "notes.txt").write_text("mine")
    assert sgg("unknowns", ".", "--force", "--set", "taught_threshold=0.8").exit_code == 0
    left = sorted(path.name for path in (tmp_path / "unknowns").iterdir())
    assert left == ["group-01.jpg", "group-01.json", "notes.txt"]


def test_an_unreadable_picture_is_named_and_costs_no_other(sgg, tmp_path):
    (tmp_path / "cut.png").write_text("no picture")
    result = sgg("unknowns", ".")
    assert result.exit_code == 1 and "cut.png" in result.output and "group-01" in result.output


def test_a_picture_is_no_group_and_a_group_needs_an_example(sgg):
    assert "is no sheet of `sgg unknowns`" in sgg("teach", "brick", "--group", "0.png").output
    sgg("unknowns", ".")
    assert (
        "--without"
        in sgg("teach", "x", "--group", "unknowns/group-01.jpg", "--without", "99").output
    )
