import json
import re

import pytest

from tests.cli.test_eval import sgg
from tests.io.recordings import colour_stream, write_mcap
from tests.offline.stand_in import using
from tests.world.rooms import BOX, MUG, ROOM, Room


def true_box(thing, **changes):
    return {"label": thing.label, "centre": thing.centre, "size": thing.size, "yaw": 0} | changes


def write_truth(folder, *objects, frame="map"):
    (folder / "truth.json").write_text(json.dumps({"frame": frame, "objects": objects}))
    return folder / "truth.json"


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    path = tmp_path_factory.mktemp("world") / "room.world"
    room = Room(world_file=str(path))
    room.watch([*ROOM, MUG, BOX])
    room.scene.world.close()
    return path


def test_a_world_is_scored_against_true_boxes(tmp_path, world):
    elsewhere = true_box(MUG, centre=(3, 3, 0))
    truth = write_truth(
        tmp_path, true_box(MUG, label="bowl"), true_box(BOX, label="toy"), elsewhere
    )
    result = sgg("eval", truth, world, "--json", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text())["world"]
    shares = [scores["metrics"][name] for name in ("recall", "precision", "right label")]
    assert shares == pytest.approx([2 / 3, 2 / 3, 1 / 2])
    assert 0 < scores["errors"]["centre error"] < 0.03
    assert "heading error" not in scores["errors"]  # Both footprints are nearly square.
    assert "match no true box: dining table #" in result.output


def test_a_missed_box_names_the_nearest_object_and_has_no_errors(tmp_path, world):
    x, y, z = MUG.centre
    truth = write_truth(tmp_path, true_box(MUG, centre=(x, y, z + 0.2)))
    output = sgg("eval", truth, world, "--at-most", "centre error=5cm").output
    assert re.search(r"- \(cup #\d is 0\.(19|20|21) m away\)", output)
    assert output.endswith("'centre error' was not measured\n")


def test_a_wrong_input_is_refused_before_the_model_loads(tmp_path):
    (bag := tmp_path / "empty.mcap").touch()
    result = sgg("eval", write_truth(tmp_path, true_box(MUG)), bag, "--set", "model=absent.Model")
    assert "the file is empty" in result.output


def test_what_world_show_prints_is_a_truth_that_the_world_meets(tmp_path, world):
    (truth := tmp_path / "truth.json").write_text(
        sgg("world", "show", world, "--format=json").stdout
    )
    marks = [f"--at-least={name}=1" for name in ("mean IoU", "precision", "right label")]
    result = sgg("eval", truth, "--predictions", world, *marks, "--at-most=heading error=0deg")
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("mark", "status", "said"),
    [
        ("centre error=5cm", 0, "Every pass mark is met"),
        ("Centre_Error <= 0.05 m", 0, "Every pass mark is met"),
        ("center error=5 cm", 0, "Every pass mark is met"),
        ("centre error=1mm", 1, " m, over 0.001 m"),
        ("centre error=5", 1, "a value such as 5cm"),
        ("centre error=5%", 1, "a value such as 5cm"),
        ("duplicates=5cm", 1, "a value such as 0.6"),
        ("duplicates>=0", 1, "is no pass mark"),
        ("heading error=5deg", 1, "was not measured"),
    ],
)
def test_errors_take_marks_with_units(tmp_path, world, mark, status, said):
    result = sgg("eval", write_truth(tmp_path, true_box(MUG)), world, "--at-most", mark)
    assert (result.exit_code, said in result.output) == (status, True), result.output


def test_what_does_not_fit_is_refused_with_its_cause(tmp_path, world):
    def refusal(*arguments, frame="map", **changes):
        result = sgg(
            "eval", write_truth(tmp_path, true_box(MUG, **changes), frame=frame), *arguments
        )
        assert result.exit_code
        return result.output

    assert "in the frame 'map', and the true boxes in 'odom'" in refusal(world, frame="odom")
    assert "objects[0].yaw cannot be 90" in refusal(world, yaw=90)
    assert "objects[0].size" in refusal(world, size=(1, 1))
    assert "name a world file or a bag" in refusal()
    assert "is not a world file" in refusal(tmp_path / "truth.json")
    assert "made already" in refusal(world, "--set", "masks=true")
    assert "--task is for images" in refusal(world, "--task", "sgdet")


def test_a_bag_without_depth_has_no_world_and_the_robots_own_is_left_alone(tmp_path):
    write_mcap(tmp_path / "flat.mcap", colour_stream(range(3)))
    own = "--set", "target_frame=map", "--set", f"world_file={tmp_path / 'robot.world'}"
    result = sgg(
        "eval", write_truth(tmp_path, true_box(MUG)), tmp_path / "flat.mcap", *own, *using()
    )
    assert result.exit_code == 1 and "no frame has depth and a pose in map" in result.output
    assert not (tmp_path / "robot.world").exists()
