import os

import pytest
from PIL import Image

from tests.io.recordings import colour_stream, scene, write_mcap
from tests.offline.stand_in import ROOT


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Each test starts in a folder with photo.png and ten.mcap."""
    Image.fromarray(scene()).save(tmp_path / "photo.png")
    write_mcap(tmp_path / "ten.mcap", colour_stream(range(10)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home"))
