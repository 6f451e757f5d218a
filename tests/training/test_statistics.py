import cv2
import numpy as np
from click.testing import CliRunner
from skimage import data as photos

from sgg_perception.cli import main
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.models.weights import SHIPPED, load_trained


def test_measured_statistics_have_the_shipped_form(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), photos.coffee())
    image = AnnotatedImage(tmp_path / "a.png", 600, 400, np.zeros((0, 4)), [], np.zeros(0, bool))
    write_annotations(tmp_path / "a.json", [image])
    out = tmp_path / "statistics.safetensors"
    CliRunner().invoke(main, ["train", "statistics", str(tmp_path / "a.json"), "--out", str(out)])
    measured, shipped = (load_trained(file, "statistics")[0] for file in (out, SHIPPED / out.name))
    assert {k: v.shape for k, v in measured.items()} == {k: v.shape for k, v in shipped.items()}
