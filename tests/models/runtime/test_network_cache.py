import os
import shutil

import pytest

from sgg_perception.models.runtime.network_cache import NetworkCache, cache_root


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_a_file_whose_writing_fails_is_not_kept():
    def fail(path):
        path.write_text("half")
        raise OSError("No space left on device")

    with pytest.raises(OSError, match="No space"):
        NetworkCache("a").file("graph", fail)
    assert NetworkCache("a").file("graph", lambda p: p.write_text("whole")).read_text() == "whole"


def test_the_networks_that_were_used_last_are_kept():
    for age, key in enumerate("abcdef"):
        os.utime(NetworkCache(key).folder, (age, age))
    for key in "ag":
        NetworkCache(key)
    assert sorted(folder.name for folder in cache_root().iterdir()) == list("acdefg")


def test_the_network_of_a_running_pipeline_is_kept_however_old():
    running = NetworkCache("old")
    os.utime(running.folder, (0, 0))
    for key in "abcdef":
        NetworkCache(key)
    assert running.folder.exists()
    del running
    NetworkCache("a")
    assert not (cache_root() / "old").exists()


def test_the_folder_may_be_deleted_while_a_pipeline_runs():
    cache = NetworkCache("a")
    shutil.rmtree(cache_root())
    assert cache.file("graph", lambda path: path.write_text("whole")).read_text() == "whole"


def test_a_home_that_cannot_be_written_only_makes_starts_slow(tmp_path, caplog):
    (tmp_path / "cache").write_text("a file, where the folder would be")
    cache = NetworkCache("a")
    assert cache.file("graph", lambda path: path.write_text("whole")).read_text() == "whole"
    assert "XDG_CACHE_HOME" in caplog.text
