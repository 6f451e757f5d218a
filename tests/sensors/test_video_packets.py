import sys

import numpy as np
import pytest

from sgg_perception import Config
from sgg_perception.io.frame_selection import Selection
from sgg_perception.io.inputs import read_frames
from tests.io.recordings import EPOCH_NS, MS, header, write_mcap
from tests.sensors import encoders

PICTURES = [np.full((64, 64, 3), (200, 5 * number, 30), np.uint8) for number in range(40)]


def numbers_in(path, encoder="libx264", selection=None, skip=0, **options):
    """The number in each frame's picture, which must be that of its stamp."""
    packets = encoders.packets(encoder, PICTURES, **options)
    entries = [
        (
            "/video",
            100 * order,
            encoders.video_message("FFMPEGPacket", encoder, p, header(100 * p.pts)),
        )
        for order, p in enumerate(packets)
    ]
    frames = list(
        read_frames(write_mcap(path / "a.mcap", entries[skip:]), Config(), selection or Selection())
    )
    numbers = [(frame.stamp_ns - EPOCH_NS) // (100 * MS) for frame in frames]
    np.testing.assert_allclose(
        [f.rgb[9, 9] for f in frames], [PICTURES[n][9, 9] for n in numbers], atol=4
    )
    return numbers


@pytest.mark.parametrize("encoder", ["libx264", "libx265"])
def test_reordered_pictures_each_get_their_own_stamp(encoder, tmp_path):
    assert numbers_in(tmp_path, encoder, b_frames=2) == list(range(40))


def test_a_recording_that_starts_between_key_frames_says_what_it_lost(tmp_path, caplog):
    assert numbers_in(tmp_path, skip=3) == list(range(10, 40))
    assert "7 video packets gave no picture" in caplog.text


def test_a_part_of_a_recording_is_decoded_from_a_key_frame_long_before(tmp_path):
    selection = Selection(start=3.2, stride=3)
    assert numbers_in(tmp_path, selection=selection, key_interval=100) == [32, 35, 38]


def test_without_pyav_one_error_names_the_codec_and_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    entries = [
        ("/video", n, encoders.compressed("h264", b"\0\0\0\1g", header(n))) for n in range(3)
    ]
    (error,) = read_frames(write_mcap(tmp_path / "a.mcap", entries), Config())
    assert "H.264" in str(error) and "extra `video`" in str(error)


def test_an_av1_file_is_read_or_named(tmp_path, monkeypatch):
    av = pytest.importorskip("av")
    with av.open(str(tmp_path / "a.mp4"), "w") as file:
        stream = file.add_stream("libsvtav1", 10, {"preset": "12", "svtav1-params": "lp=1"})
        stream.width = stream.height = 64
        for rgb in PICTURES[:3]:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        file.mux(stream.encode(None))
    frames = list(read_frames(tmp_path / "a.mp4", Config()))
    assert [frame.stamp_ns for frame in frames] == [0, 100 * MS, 200 * MS]
    np.testing.assert_allclose(frames[0].rgb, PICTURES[0], atol=5)

    monkeypatch.setitem(sys.modules, "av", None)
    first, *rest = read_frames(tmp_path / "a.mp4", Config())
    assert len(rest) == 2 or ("AV1" in str(first) and "extra `video`" in str(first))
