"""What a wrong output path or a full disk must not cost."""

import os
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image

from sgg_perception.config.files import save_parameters
from sgg_perception.errors import InputError
from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.inputs import read_graphs
from sgg_perception.io.messages import image_to_message
from sgg_perception.models.weights import SHIPPED
from sgg_perception.offline.destinations import check_file
from tests.io.recordings import colour_stream, scene, snapshot, write_mcap
from tests.offline.stand_in import lines, sgg
from tests.offline.test_convert import annotate

FIRST, RESULTS = Path(__file__).parents[1] / "releases" / "0.1", ("graphs.jsonl", "tuned.yaml")
OWN_FILES = {
    "notes.txt": b"Buy milk\n",
    "log.jsonl": b'{"version":1,"speed":0.4}\n',
    "index.html": b"<!doctype html>\n<title>Our robot</title>",
    "robot.yaml": b"/**:\n  ros__parameters:\n    target_frame: map\n",
    "taught.json": b'{"version":1,"examples":[]}\n',
    "model.safetensors": b' \0\0\0\0\0\0\0{"__metadata__":{"format":"pt"}}',
}


def record(folder, topic):
    """A camera's recording with the very file names, and from the very library, of our bags."""
    with BagWriter(Path(folder)) as bag:
        bag.write(topic, image_to_message(scene(), 1, "camera", typestore().types), 1)


@pytest.mark.parametrize(
    "arguments",
    [
        "run photo.png --bag converted",
        "run photo.png --bag raw",
        "run photo.png --bag recorded",
        "run photo.png --bag cut",
        "run photo.png --jsonl recorded/recorded.mcap",
        "run photo.png --report raw/metadata.yaml",
        "run ten.mcap --jsonl photo.png",
        "run photo.png --report set.json",
        *(f"run photo.png --jsonl {name}" for name in OWN_FILES),
        "run photo.png --report index.html",
        "eval set.json --json taught.json",
        "bag pack set.json raw",
        "bag pack set.json labelled/annotations",
        "bag export ten.mcap labelled",
        "bag export ten.mcap album",
    ],
)
def test_force_replaces_nothing_but_results(tmp_path, arguments):
    record("converted", "/left/image")
    record("raw", "/camera/image_raw")
    record("cut", "/left/image")
    Path("cut/cut.mcap").write_bytes(Path("cut/cut.mcap").read_bytes()[:9000])
    write_mcap(Path("recorded/recorded.mcap"), colour_stream([0]))
    annotate("photo.png")
    for source, copy in (
        ("set.json", "labelled/annotations.json"),
        ("photo.png", "album/images/a.jpg"),
    ):
        Path(copy).parent.mkdir(parents=True)
        shutil.copy(source, copy)
    for name, content in OWN_FILES.items():
        Path(name).write_bytes(content)
    before = snapshot(tmp_path)
    result = sgg(*arguments.split(), "--force")
    assert (result.exit_code, "not even --force" in result.output) == (1, True)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("command", ["bag pack set.json out", "bag export ten.mcap out"])
def test_force_replaces_what_sgg_wrote(command):
    annotate("photo.png")
    assert sgg(*command.split()).exit_code == sgg(*command.split(), "--force").exit_code == 0


def test_force_replaces_the_results_of_this_release_and_of_the_first():
    save_parameters(Path("tuned.yaml"), {"iterations": 3})
    for path in Path("tuned.yaml"), *SHIPPED.glob("*.safetensors"), *map(FIRST.joinpath, RESULTS):
        check_file(Path(shutil.copy(path, "earlier")), [], force=True)
        with pytest.raises(InputError, match="use --force"):
            check_file(Path("earlier"), [], force=False)


@contextmanager
def room_for(size):
    """A write past this many bytes fails as it does on a full disk: half done, and unnamed."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize(
    "command",
    [
        *(f"run ten.mcap --{option} out" for option in ("jsonl", "pictures", "bag", "report")),
        "bag pack set.json out",
        "bag export ten.mcap out",
        "eval set.json --json out",
    ],
)
def test_a_full_disk_is_named_and_the_earlier_output_survives(tmp_path, command):
    annotate("photo.png")
    assert sgg(*command.split()).exit_code == 0
    before = snapshot(tmp_path)
    with room_for(500):
        result = sgg(*command.split(), "--force")
    error = result.output.splitlines()[-1]
    assert result.exit_code == 1 and error.startswith("Error: out") and "too large" in error
    assert snapshot(tmp_path) == before
    assert not list(tmp_path.rglob(".sgg-*"))


def test_a_full_disk_leaves_whole_lines():
    sgg("run", "ten.mcap", "--jsonl", "all.jsonl")
    with room_for(Path("all.jsonl").stat().st_size - 10):
        assert sgg("run", "ten.mcap", "--jsonl", "most.jsonl").exit_code == 1
    assert lines("most.jsonl") == lines("all.jsonl")[:9]


def test_a_link_stays_a_link_and_a_device_is_written_in_place():
    Path("real.jsonl").touch()
    Path("real.jsonl").chmod(0o600)
    Path("link.jsonl").symlink_to("real.jsonl")
    assert sgg("run", "photo.png", "--jsonl", "link.jsonl", "--force").exit_code == 0
    assert Path("link.jsonl").is_symlink() and len(lines("real.jsonl")) == 1
    assert Path("real.jsonl").stat().st_mode & 0o777 == 0o600
    os.mkfifo("pipe")
    with ThreadPoolExecutor() as threads:
        heard = threads.submit(lines, "pipe")
        assert sgg("run", "photo.png", "--jsonl", "pipe").exit_code == 0
    assert heard.result() == lines("real.jsonl") and Path("pipe").is_fifo()


def test_the_whole_lines_of_a_file_are_read_wherever_it_was_cut(caplog):
    Path("photo.png").rename("椅.png")
    sgg("run", "椅.png", "椅.png", "--jsonl", "all.jsonl")
    first, second = Path("all.jsonl").read_bytes().splitlines(keepends=True)
    for length in (*range(1, 400), len(second) - 2):
        Path("cut.jsonl").write_bytes(first + second[:length])
        assert len(list(read_graphs(Path("cut.jsonl")))) == 1
    assert "cut.jsonl, line 2 is cut short" in caplog.text


@pytest.mark.parametrize("size", [(2, 70_000), (70_000, 2), (2, 65_500), (65_500, 1)])
def test_a_thin_picture_is_drawn_or_gets_one_line(size):
    Image.new("RGB", size, (255, 0, 0)).save("thin.png")
    outputs = "--pictures", "pictures", "--bag", "bag", "--report", "report.html"
    result = sgg("run", "thin.png", *outputs)
    if max(size) > 65_500:
        (line,) = result.output.splitlines()
        assert line.startswith("thin.png") and "65,500 pixels a side" in line
    else:
        assert Image.open("pictures/thin.graph.jpg").size == size
