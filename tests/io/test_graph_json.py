import json
from dataclasses import fields, replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sgg_perception.errors import InputError
from sgg_perception.graph import Edge, Event, EventKind, Evidence, Node, SceneGraph
from sgg_perception.io.graph_json import graph_from_json, graph_to_json
from sgg_perception.io.inputs import read_graphs

SAMPLE = Path(__file__).parent / "samples" / "graphs_v1.jsonl"

words, share = st.text(max_size=8), st.floats(0, 1)
number, stamp = st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 2**63 - 1)
vector, basis = st.none() | st.tuples(number, number, number), st.sampled_from(["image", "metric"])


@st.composite
def graphs(draw):
    ids = draw(st.lists(st.integers(0, 2**32 - 1), unique=True, min_size=1, max_size=4))
    an_id, flag = st.sampled_from(ids), st.booleans()
    evidence, box = st.builds(Evidence, share, share, share), st.tuples(*[number] * 4)
    source = st.sampled_from(["model", "taught", "surface"])
    parts = (words, share, box, flag, evidence, words, source, vector, vector, words, flag, stamp)
    edge = st.builds(
        Edge, an_id, words, an_id, share, st.sampled_from(["model", "geometry"]), basis
    )
    kind = st.sampled_from(get_args(EventKind))
    event = st.builds(Event, kind, an_id, words, words, st.none() | an_id, words, st.none() | basis)
    return SceneGraph(
        *draw(st.tuples(st.integers(1, 9999), st.integers(1, 9999))),
        tuple(draw(st.builds(Node, st.just(own), *parts)) for own in ids),
        tuple(draw(st.lists(edge, max_size=4))),
        tuple(draw(st.lists(event, max_size=2))),
        *draw(st.tuples(stamp, words, words, stamp)),
    )


@settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(graphs())
def test_a_graph_survives_the_round_trip_on_one_line(graph):
    line = graph_to_json(graph)
    assert "\n" not in line
    assert "\r" not in line
    assert graph_from_json(line) == graph


def test_the_stored_version_1_sample_opens_and_is_written_the_same():
    least, full = read_graphs(SAMPLE)
    assert least.nodes == (Node(0, "dining table", 0.98, (12, 240, 630, 478)),)
    assert (full.stamp_ns, full.epoch) == (1700000000123456789, 3)
    assert full.nodes[0].evidence == Evidence(0.125, 0.625, 0.25)
    assert full.nodes[0].position == (0.25, 1.5, 0.75)
    assert full.edges == (Edge(4, "on", 9, 0.375, "geometry", "metric"),)
    assert full.events == (Event("relation_added", 4, "unknown", "on", 9, "surface", "metric"),)
    assert graph_to_json(full) == SAMPLE.read_text().splitlines()[1]


def test_every_published_field_is_written_and_numpy_numbers_are_plain():
    node = Node(np.int64(1), "cup", np.float32(0.5), np.arange(4.0), appearance=np.ones(3))
    graph = SceneGraph(4, 3, (node,), source="caf\udce9.jpg", classes=("cup",))
    record = json.loads(graph_to_json(graph))
    assert set(record) == {"version", *(field.name for field in fields(SceneGraph))}
    assert set(record["nodes"][0]) == {field.name for field in fields(Node)} - {
        "appearance",
        "soft_mask",
        "mask",
    }
    assert [record["nodes"][0][name] for name in ("id", "score", "box")] == [1, 0.5, [0, 1, 2, 3]]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1', '"version":2', "version 2 is unknown"),
        ('"score":0.75', '"score":NaN', r"nodes\[0\].score"),
        ('"score":0.375', '"score":NaN', r"edges\[0\]"),
        ("123456789,", "123456789.0,", "stamp_ns"),
        ('"id":9', '"id":4', "same id"),
        ('"id":9', '"id":8', "names node 9"),
        ("]}", "", "not one JSON object"),
    ],
)
def test_a_bad_line_is_named_with_the_cause(tmp_path, old, new, cause):
    first, second = SAMPLE.read_text().splitlines()
    (tmp_path / "a.jsonl").write_text(f"{first}\n{second.replace(old, new)}\n")
    with pytest.raises(InputError, match=f"a.jsonl, line 2: .*{cause}"):
        list(read_graphs(tmp_path / "a.jsonl"))


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = SAMPLE.read_text().replace("desk.jpg", "bürö.jpg").replace("\n", "\r\n\r\n")
    (tmp_path / "a.jsonl").write_bytes(text.encode("utf-8-sig"))
    least, full = read_graphs(SAMPLE)
    assert list(read_graphs(tmp_path / "a.jsonl")) == [replace(least, source="bürö.jpg"), full]
