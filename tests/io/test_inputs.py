import json
import threading

import cv2
import numpy as np
import pytest
from PIL import Image

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.io.frame_selection import Selection
from sgg_perception.io.inputs import list_inputs, read_frames
from sgg_perception.prefetch import in_background, in_parallel
from tests.io.recordings import colour_stream, scene, write_mcap


def write_video(path, frames=40):
    """At 10 Hz. Frame n is red 5n."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 10, (64, 48))
    for number in range(frames):
        writer.write(np.full((48, 64, 3), (0, 0, 5 * number), np.uint8))
    writer.release()
    return path


def test_a_phone_photo_comes_out_upright_and_untracked(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(scene())).save(tmp_path / "IMG_1.JPG", exif=exif, quality=95)
    (frame,) = read_frames(str(tmp_path), Config())
    assert np.abs(frame.rgb.astype(int) - scene()).mean() < 4
    assert (frame.source, frame.stream) == (str(tmp_path / "IMG_1.JPG"), None)


def test_a_folder_is_searched_in_natural_order_for_all_that_can_be_read(tmp_path):
    (tmp_path / "day").mkdir()
    for name in ("10.png", "2.png", "2.graph.jpg", "._2.png", "notes.txt", "day/a.mp4", "x.HEIC"):
        (tmp_path / name).touch()
    for name in ("left.mcap", "right.mcap", "run/run_0.mcap", "run/run_1.mcap"):
        write_mcap(tmp_path / name, colour_stream([0]))
    (tmp_path / "day" / "loop").symlink_to(tmp_path)

    assert [(str(i.path.relative_to(tmp_path)), i.kind) for i in list_inputs(tmp_path)] == [
        ("2.png", "photo"),
        ("10.png", "photo"),
        ("day/a.mp4", "video"),
        ("left.mcap", "bag"),
        ("right.mcap", "bag"),
        ("run", "bag"),
        ("x.HEIC", "photo"),
    ]


def test_an_annotation_file_gives_its_images_and_names_a_missing_one(tmp_path):
    Image.fromarray(scene()).save(tmp_path / "a.png")
    size = {"width": 160, "height": 120}
    images = [{"id": 1, "file_name": "gone.png"}, {"id": 2, "file_name": "a.png", "stamp_ns": 7}]
    document = {"images": [i | size for i in images], "categories": [], "annotations": []}
    (tmp_path / "set.json").write_text(json.dumps(document))

    error, frame = read_frames(tmp_path / "set.json", Config())
    assert str(error) == f"{tmp_path / 'gone.png'}: No such file or directory"
    assert frame.stamp_ns == 7


def test_a_video_is_a_stream_with_times_a_range_and_a_stride(tmp_path):
    video = write_video(tmp_path / "clip.avi")
    frames = list(read_frames(video, Config(), Selection(start=0.95, end=1.95, stride=4)))
    assert [frame.stamp_ns for frame in frames] == [1_000_000_000, 1_400_000_000, 1_800_000_000]
    assert [frame.rgb[9, 9, 0] for frame in frames] == pytest.approx([50, 70, 90], abs=3)
    assert frames[0].stream == str(video)


def test_a_cut_video_gives_its_start_and_is_marked_partial(tmp_path):
    video = write_video(tmp_path / "clip.avi")
    data = video.read_bytes()
    video.write_bytes(data[: (data.index(b"movi") + len(data)) // 2])
    *frames, error = read_frames(video, Config())
    assert 15 < len(frames) < 30
    assert "partial" in str(error)


def test_a_video_over_the_limit_is_refused(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (160, 120)
    )
    writer.write(scene())
    writer.release()
    (error,) = read_frames(tmp_path / "a.avi", Config(max_megapixels=0.01))
    assert "a.avi: a 160x120 image is over the limit" in str(error)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.mp4", "not a video"),
        ("a.jpg", "not a picture"),
        ("a.heic", "convert it"),
        ("a.json", "JSON"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, cause):
    (tmp_path / name).write_text("not what it says")
    (error,) = read_frames(tmp_path / name, Config())
    assert isinstance(error, InputError)
    assert str(error).startswith(str(tmp_path / name))
    assert cause in str(error)


def test_prefetching_keeps_order_stays_bounded_and_ends_its_threads():
    taken, threads = [], threading.active_count()

    def endless():
        while True:
            taken.append(len(taken))
            yield taken[-1]

    squares = (done.result() for _, done in in_parallel(lambda n: n * n, endless()))
    ahead = in_background(squares, 3)
    assert [next(ahead) for _ in range(5)] == [0, 1, 4, 9, 16]
    ahead.close()
    assert len(taken) < 20
    assert threading.active_count() <= threads
