from sgg_perception.graph import SceneGraph
from sgg_perception.ros.freshness import Freshness
from sgg_perception.ros.health import Tally
from tests.ros.support import SECOND


def test_only_silence_or_failure_outdates_a_graph(monkeypatch):
    now = 1000.0
    monkeypatch.setattr("time.monotonic", lambda: now)
    tally, graph = Tally(), SceneGraph(1, 1, stamp_ns=900 * SECOND)  # a camera's clock, far ahead
    freshness = Freshness(tally, lambda: 5 * SECOND, lambda: 3.0)
    tally.count("received")
    now += 10  # a slow model
    assert freshness.why_outdated(graph) == ""
    now += 5
    assert "no image for 5 s" in freshness.why_outdated(graph)
    tally.count("received")  # as under a low max_rate
    assert freshness.why_outdated(graph) == ""
    tally.count("failed", "not a picture")
    assert "give no graph: not a picture" in freshness.why_outdated(graph)
