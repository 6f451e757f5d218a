import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from sgg_perception.graph import Node
from sgg_perception.viz.style import colour_of
from tests.offline.stand_in import sgg
from tests.offline.table_bag import FRAMES, MUG, run_on_table

pytest.importorskip("rerun", reason="the rerun extra is not installed")
frames = pytest.importorskip("rerun.dataframe", reason="this Rerun cannot read its files back")
# Rerun warns of what it cannot store, and goes on without it.
pytestmark = pytest.mark.filterwarnings("error::rerun.error_utils.RerunWarning")


def column(path, entity, component):
    """Its value at each time."""
    view = frames.load_recording(str(path)).view(index="time", contents=entity)
    return view.select(f"{entity}:{component}").read_all().column(0).to_pylist()


def test_pictures_masks_boxes_surfaces_and_the_graph_share_a_timeline():
    run_on_table("--rerun", "out.rrd")
    image = "/scene/camera/image"
    pictures = column("out.rrd", f"{image}/colour", "Blob")
    assert len(pictures) == FRAMES and bytes(pictures[0][0][:2]) == b"\xff\xd8"

    names = column("out.rrd", f"{image}/boxes", "Text")[-1]
    cup = next(row for row, name in enumerate(names) if name.startswith("cup"))
    x, y = map(int, column("out.rrd", f"{image}/boxes", "Position2D")[-1][cup])
    (png,) = column("out.rrd", f"{image}/masks", "Blob")[-1]
    masks = cv2.imdecode(np.array(png, np.uint8), cv2.IMREAD_UNCHANGED)
    assert tuple(masks[y, x, 2::-1]) == colour_of(Node(0, "cup", 1, ())) and masks[0, 0, 3] == 0

    centres = column("out.rrd", "/scene/world/objects", "PoseTranslation3D")[-1]
    assert min(np.linalg.norm(np.subtract(centres, MUG.centre), axis=1)) < 0.03
    outlines = column("out.rrd", "/scene/world/surfaces", "LineStrip3D")[-1]
    assert max(ring[0][2] for ring in outlines) == pytest.approx(0.75, abs=0.01)
    assert any("\non dining table" in text for text in column("out.rrd", "/graph", "Text")[-1])


def test_photographs_follow_each_other_and_only_force_replaces_our_own_file():
    arguments = "run", "photo.png", "photo.png", "--rerun", "out.rrd"
    assert sgg(*arguments).exit_code == 0
    assert len(column("out.rrd", "/scene/camera/image/colour", "Blob")) == 2
    assert "use --force" in sgg(*arguments).output
    assert sgg(*arguments, "--force").exit_code == 0
    Path("out.rrd").write_bytes(b"RRF2 of another program")
    assert "not even --force" in sgg(*arguments, "--force").output


def test_a_wrong_name_a_full_disk_and_a_missing_extra_are_named(monkeypatch):
    assert "must end in .rrd" in sgg("run", "photo.png", "--rerun", "out").output
    Path("full.rrd").symlink_to("/dev/full")
    assert "full.rrd: No space left" in sgg("run", "photo.png", "--rerun", "full.rrd").output
    monkeypatch.setitem(sys.modules, "rerun.blueprint", None)
    assert "pip install rerun-sdk" in sgg("run", "photo.png", "--rerun", "out.rrd").output
