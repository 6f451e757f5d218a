import io
import shutil
import sqlite3
import sys
import tracemalloc
from contextlib import closing

import pytest
from mcap.reader import make_reader
from mcap.writer import CompressionType, IndexType

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.io.bags import Bag
from sgg_perception.io.inputs import read_frames
from tests.io.recordings import (
    COLOUR,
    EPOCH_NS,
    MS,
    colour_stream,
    fill_db3,
    pack_file,
    scene,
    snapshot,
    write_db3,
    write_mcap,
)

WRITERS = {"mcap": write_mcap, "db3": write_db3}
each_storage = pytest.mark.parametrize("suffix", WRITERS)


def read(path):
    """The number in each frame, and the errors."""
    items = list(read_frames(path, Config()))
    numbers = [int(item.rgb[0, 0, 0]) for item in items if isinstance(item, Frame)]
    return numbers, [str(item) for item in items if isinstance(item, InputError)]


def metadata(folder, names, storage=""):
    text = f"rosbag2_bagfile_information:\n  storage_identifier: '{storage}'\n"
    (folder / "metadata.yaml").write_text(f"{text}  relative_file_paths: {names}\n")


@each_storage
@pytest.mark.parametrize("state", ["deleted", "blank storage id", "empty", "garbage"])
def test_splits_are_read_in_numeric_order_whatever_became_of_the_metadata(tmp_path, suffix, state):
    names = [f"run_{number}.{suffix}" for number in range(12)]
    for number, name in enumerate(names):
        WRITERS[suffix](tmp_path / name, colour_stream([number]))
    if state == "blank storage id":
        metadata(tmp_path, names)
    elif state != "deleted":
        (tmp_path / "metadata.yaml").write_bytes(b"" if state == "empty" else b"\xff{[")
    before = snapshot(tmp_path)

    assert read(tmp_path) == (list(range(12)), [])
    assert snapshot(tmp_path) == before


@each_storage
def test_a_bare_file_is_read_whatever_its_path_holds(tmp_path, suffix):
    file = WRITERS[suffix](tmp_path / "run #2? 50%" / f"küche.{suffix}", colour_stream(range(3)))
    assert read(file) == ([0, 1, 2], [])


@pytest.mark.parametrize(
    "write",
    [
        lambda folder, s: write_mcap(folder / "a.mcap", s),
        lambda folder, s: write_mcap(folder / "a.mcap", s, compression=CompressionType.ZSTD),
        lambda folder, s: write_mcap(folder / "a.mcap", s, compression=CompressionType.LZ4),
        lambda folder, s: write_mcap(folder / "a.mcap", s, use_chunking=False),
        lambda folder, s: write_mcap(folder / "a.mcap", s, index_types=IndexType.NONE),
        lambda folder, s: write_mcap(folder / "a.mcap", s, pack_messages=True),
        lambda folder, s: write_db3(folder / "a.db3", s, pack_messages=True),
        lambda folder, s: pack_file(write_mcap(folder / "a.mcap", s)),
        lambda folder, s: pack_file(write_db3(folder / "a.db3", s)),
    ],
)
def test_every_packing_gives_the_same_frames_from_a_read_only_folder(tmp_path, write):
    file = write(tmp_path, colour_stream(range(4)))
    before = snapshot(tmp_path)
    tmp_path.chmod(0o555)
    try:
        for path in (tmp_path, file):
            frames = list(read_frames(path, Config()))
            assert [frame.stamp_ns for frame in frames] == [
                EPOCH_NS + 100 * MS * n for n in range(4)
            ]
            assert all((frame.rgb == scene(n)).all() for n, frame in enumerate(frames))
    finally:
        tmp_path.chmod(0o755)
    assert snapshot(tmp_path) == before


def test_unpacking_shows_progress_on_a_terminal(tmp_path, monkeypatch):
    for number in range(2):
        pack_file(write_db3(tmp_path / f"a_{number}.db3", colour_stream([number])))
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setattr(sys, "stderr", terminal)

    assert read(tmp_path) == ([0, 1], [])
    assert "unpacking a_1.db3.zstd" in terminal.getvalue()


def three_chunks(path):
    write_mcap(path, colour_stream(range(9)), chunk_size=150_000)
    with path.open("rb") as file:
        chunks = make_reader(file).get_summary().chunk_indexes
    assert len(chunks) == 3
    return chunks[1].chunk_start_offset + chunks[1].chunk_length // 2


def test_an_mcap_cut_in_its_second_chunk_gives_the_first_and_is_marked_partial(tmp_path):
    file = tmp_path / "cut.mcap"
    middle = three_chunks(file)
    file.write_bytes(file.read_bytes()[:middle])

    assert read(file) == (
        [0, 1, 2],
        [f"{file}: the result is partial: the file is cut short or damaged"],
    )


def test_a_flipped_byte_is_caught_by_the_checksum(tmp_path):
    file = tmp_path / "flipped.mcap"
    middle = three_chunks(file)
    data = bytearray(file.read_bytes())
    data[middle] ^= 0xFF
    file.write_bytes(data)

    numbers, (error,) = read(file)
    assert numbers == [0, 1, 2]
    assert "partial" in error


def test_a_cut_database_gives_the_frames_before_the_cut(tmp_path):
    file = write_db3(tmp_path / "cut.db3", colour_stream(range(20)))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])

    numbers, (error,) = read(file)
    assert numbers == list(range(len(numbers)))
    assert 7 <= len(numbers) <= 10
    assert "partial" in error


def test_frames_that_a_killed_recorder_left_in_the_log_are_read(tmp_path):
    (tmp_path / "live").mkdir()
    with closing(sqlite3.connect(tmp_path / "live" / "a.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        fill_db3(database, colour_stream(range(3)))
        crashed = shutil.copytree(tmp_path / "live", tmp_path / "crashed")
    before = snapshot(crashed)

    assert read(crashed) == ([0, 1, 2], [])
    assert snapshot(crashed) == before


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.mcap.zstd"])
@pytest.mark.parametrize(("content", "cause"), [(b"", "is empty"), (b"hello", "not an MCAP")])
def test_a_file_that_is_no_bag_is_named_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    numbers, (error,) = read(tmp_path / name)
    assert not numbers
    assert name in error
    assert cause in error


def test_an_empty_or_missing_split_costs_only_its_own_frames(tmp_path):
    write_mcap(tmp_path / "a_0.mcap", colour_stream([0]))
    (tmp_path / "a_1.mcap").touch()
    write_mcap(tmp_path / "a_3.mcap", colour_stream([3]))
    metadata(tmp_path, [f"a_{number}.mcap" for number in range(4)], "mcap")

    numbers, (error,) = read(tmp_path)
    assert numbers == [0, 3]
    assert "partial: a_2.mcap is missing; a_1.mcap: the file is empty" in error


@each_storage
def test_memory_is_the_same_on_a_bag_ten_times_longer(tmp_path, suffix):
    peaks = []
    for frames in (60, 60, 600):  # The first pass fills caches.
        file = WRITERS[suffix](tmp_path / f"{len(peaks)}.{suffix}", colour_stream(range(frames)))
        tracemalloc.start()
        assert sum(1 for _ in read_frames(file, Config())) == frames
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1] + 500_000


def test_records_keep_to_their_topics_and_times(tmp_path):
    entries = [*colour_stream(range(5)), *colour_stream(range(5), "other")]
    with Bag(write_db3(tmp_path / "a.db3", entries)) as bag:
        records = list(bag.records([COLOUR], EPOCH_NS + 100 * MS, EPOCH_NS + 300 * MS))
        assert bag.topics["/other"].messages == 5
        assert (bag.start_ns, bag.end_ns) == (EPOCH_NS, EPOCH_NS + 400 * MS)
    assert [record.decode().data[0] for record in records] == [1, 2]


@pytest.mark.parametrize(
    ("name", "messages"),
    [
        ("rosbag2/empty_bag", 0),
        ("rosbag2/mcap/talker", 20),
        ("rosbag2/sqlite3/talker", 20),
        ("rosbag2/mcap/wbag", 6074),
        ("rosbag2/sqlite3/wbag", 6074),
        ("zstd/db3_zstd", 6),
        ("zstd/mcap_zstd", 6),
    ],
)
def test_bags_from_rosbag2_are_read_whole_and_said_to_have_no_images(data, name, messages):
    path = data / "bags" / name
    before = snapshot(path)
    with Bag(path) as bag:
        times = [record.time_ns for record in bag.records(bag.topics)]
        assert not bag.damage
    assert len(times) == messages
    assert times == sorted(times)
    _, (error,) = read(path)
    assert error.startswith(f"{path}: the bag has no images; it holds ")
    assert snapshot(path) == before


def test_a_cut_ros1_bag_says_how_to_mend_it(data, tmp_path):
    (tmp_path / "cut.bag").write_bytes((data / "bags/spot_ros1/raw.bag").read_bytes()[:900_000])
    assert "rosbag reindex" in read(tmp_path / "cut.bag")[1][0]
