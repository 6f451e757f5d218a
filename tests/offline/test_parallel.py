from pathlib import Path

import pytest

from sgg_perception.io.inputs import read_graphs
from tests.io.recordings import colour_stream, write_mcap
from tests.offline.stand_in import CRASH, lines, sgg


def sources(path):
    return [Path(line["source"]).name for line in lines(path)]


def test_a_crash_fails_one_bag_and_a_rerun_does_only_what_is_left():
    write_mcap(Path("crash.mcap"), colour_stream([CRASH]))
    Path("empty.mcap").touch()
    command = ("run", "crash.mcap", "empty.mcap", "ten.mcap", "--jobs", 2, "--jsonl", "all.jsonl")
    command += ("--bag", "bags")

    first = sgg(*command)
    assert first.exit_code == 1
    assert "empty.mcap: the file is empty" in first.output
    assert "crash: its process ended with status 9" in first.output
    assert sources("all.jsonl") == ["ten.mcap"] * 10
    written = Path("bags/ten/ten.mcap").stat().st_mtime_ns

    write_mcap(Path("crash.mcap"), colour_stream([0]))
    second = sgg(*(argument for argument in command if argument != "empty.mcap"))
    assert second.exit_code == 0
    assert "ten: finished earlier" in second.output
    assert Path("bags/ten/ten.mcap").stat().st_mtime_ns == written
    assert sources("all.jsonl") == ["crash.mcap"] + ["ten.mcap"] * 10
    assert len(list(read_graphs(Path("bags/crash")))) == 1


@pytest.fixture
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        yield "--scheduler", cluster.scheduler_address


def test_a_cluster_gives_the_graphs_of_a_plain_run_and_a_bad_bag_fails_alone(scheduler):
    write_mcap(Path("other/ten.mcap"), colour_stream(range(3)))
    Path("empty.mcap").touch()
    inputs = ("ten.mcap", "empty.mcap", "other/ten.mcap", "photo.png")
    result = sgg("run", *inputs, *scheduler, "--jsonl", "all.jsonl", "--report", "reports")
    sgg("run", *inputs, "--jsonl", "plain.jsonl")

    assert result.exit_code == 1
    assert "empty.mcap: the file is empty" in result.output
    spread, plain = (
        [(g["nodes"], g["edges"]) for g in lines(n)] for n in ("all.jsonl", "plain.jsonl")
    )
    assert len(spread) == 14
    assert spread == plain
    assert len(list(Path("reports").glob("*.html"))) == 3


@pytest.mark.parametrize("change", ["setting", "stride", "bag"])
def test_a_change_is_never_skipped_and_replaces_results_only_by_force(scheduler, change):
    command = ["run", "ten.mcap", *scheduler, "--jsonl", "all.jsonl"]
    assert sgg(*command).exit_code == 0
    earlier = lines("all.jsonl")
    command += {"setting": ["--set", "classes=cup"], "stride": ["--stride", 2], "bag": []}[change]
    if change == "bag":
        write_mcap(Path("ten.mcap"), colour_stream(range(4)))

    refused = sgg(*command)
    assert refused.exit_code == 1
    assert "have changed" in refused.output
    assert lines("all.jsonl") == earlier
    assert sgg(*command, "--force").exit_code == 0
    assert lines("all.jsonl") != earlier
    assert "finished earlier" in sgg(*command).output


def test_a_file_that_is_not_ours_is_not_joined_over():
    Path("all.jsonl").write_text("notes")
    result = sgg("run", "ten.mcap", "--jobs", 2, "--jsonl", "all.jsonl")
    assert (result.exit_code, Path("all.jsonl").read_text()) == (1, "notes")
