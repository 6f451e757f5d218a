import numpy as np
import pytest
import torch

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.errors import ConfigError, DeviceLostError, InputError, ModelError
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.models.runtime.threads import FreeCores
from sgg_perception.scene import SceneBuilder
from tests.stand_in import BLANK, Scripted, graph_of

TABLE = ((50, 200, 600, 470), "table", 0.99, 0.5)
CUP = ((100, 180, 160, 260), "cup", 0.99, 0.9)
THING = ((400, 190, 470, 260), None, 0.01, 0.9)
JUNK = ((300, 10, 340, 60), None, 0.01, 0.1)


def labels(graph):
    return sorted(node.label for node in graph.nodes)


def test_known_and_unknown_objects_are_related_and_junk_is_dropped():
    graph = graph_of([TABLE, CUP, THING, JUNK], [(1, "on", 0, 0.9), (2, "on", 0, 0.8)])
    name = {node.id: node.label for node in graph.nodes}
    facts = {(name[e.subject], e.predicate, name[e.object], e.source) for e in graph.edges}
    assert labels(graph) == ["cup", "table", "unknown"]
    assert {("unknown", "on", "table", "model"), ("cup", "left_of", "unknown", "geometry")} <= facts


@pytest.mark.parametrize(("row", "least"), [(CUP, 0.85), (THING, 0.75)])
def test_a_lone_clear_object_is_sure(row, least):
    (node,) = graph_of([row]).nodes
    assert node.score > least
    assert node.box == row[0]


def test_no_regions_give_an_empty_graph():
    graph = graph_of([])
    assert (graph.nodes, graph.edges, graph.width, graph.height) == ((), (), 640, 480)


def test_one_object_is_never_both_known_and_unknown():
    assert labels(graph_of([((102, 182, 160, 264), None, 0.0, 0.99), CUP])) == ["cup"]


def test_candidates_keep_every_region_and_pair():
    graph = Pipeline(model=Scripted([TABLE, CUP, JUNK], [(1, "on", 0, 0.1)])).candidates(BLANK)
    assert len(graph.nodes) == 3
    assert len({(edge.subject, edge.object) for edge in graph.edges}) == len(graph.edges) == 6
    assert (1, "on", 0) in {edge[:3] for edge in graph.edges}


@pytest.mark.parametrize("method", ["none", "threshold", "initial", "simple", "full"])
@pytest.mark.parametrize("calibrated", [True, False])
def test_scores_lie_between_0_and_1(method, calibrated):
    rows = [((0, 0, 50, 50), "cup", 1.0, 1.0), ((0, 40, 90, 90), "table", 1.0, 1.0), JUNK]
    model = Scripted(rows, [(0, "on", 1, 1.0), (1, "holding", 0, 1.0)])
    graph = Pipeline(Config(method=method, calibrated=calibrated), model=model).candidates(BLANK)
    assert all(0 <= item.score <= 1 for item in (*graph.nodes, *graph.edges))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image_size": 320}, "image_size cannot change"),
        ({"ignore_mask": "absent.png"}, "absent.png"),
        ({"classes": ["cups"]}, "nearest is 'cup'"),
    ],
)
def test_a_refused_change_leaves_the_pipeline_as_it_was(change, cause):
    pipeline = Pipeline(model=Scripted([CUP]))
    with pytest.raises(ConfigError, match=cause):
        pipeline.reconfigure(pipeline.config.updated(change))
    assert pipeline.config == Config()
    assert labels(pipeline(BLANK)) == ["cup"]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.zeros((4, 4), np.uint8), "x 3"),
        (np.zeros((4, 4, 3)), "float64"),
        (np.zeros((0, 4, 3), np.uint8), r"\(0, 4, 3\)"),
        ("photo.jpg", "not str"),
        (np.broadcast_to(np.uint8(0), (9000, 9000, 3)), "64 megapixels"),
    ],
)
def test_a_bad_image_is_named(image, cause):
    with pytest.raises(InputError, match=cause):
        Pipeline(model=Scripted())(image)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"class_probs": np.zeros((1, 7))}, "class_probs"), ({"objectness": [np.nan]}, "NaN")],
)
def test_a_model_that_breaks_the_protocol_is_named(fields, cause):
    model = Scripted([CUP])
    model.regions = model.regions._replace(**fields)
    with pytest.raises(ModelError, match=cause):
        Pipeline(model=model)(BLANK)


def test_a_class_loads_by_its_dotted_name():
    pipeline = Pipeline(Config(model="tests.stand_in.Scripted"))
    assert pipeline.model.classes == Scripted.classes
    assert pipeline(Frame(BLANK, stamp_ns=7)).stamp_ns == 7
    with pytest.raises(ModelError, match="Scriptd"):
        Pipeline(Config(model="tests.stand_in.Scriptd"))


def test_a_gpu_that_is_asked_for_must_exist():
    with pytest.raises(ConfigError, match="cuda:63"):
        Pipeline(Config(device="cuda:63"))


def test_an_error_after_which_the_gpu_stays_broken_is_fatal(monkeypatch):
    def fail(*_):
        raise RuntimeError("CUDA error: unspecified launch failure")

    pipeline = Pipeline(model=Scripted())
    monkeypatch.setattr(Scripted, "__call__", fail)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", fail)
    with pytest.raises(DeviceLostError, match="launch failure"):
        pipeline(BLANK)


def test_the_gpu_that_is_probed_is_the_one_in_use(monkeypatch):
    probed, model = [], Scripted()
    monkeypatch.setattr(Scripted, "__call__", lambda *_: 1 / 0)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "synchronize", probed.append)
    for model.device in (torch.device("cuda", 1), torch.device("cpu")):
        (outcome,) = Pipeline(model=model).try_batch([Frame(BLANK)])
        assert isinstance(outcome, ZeroDivisionError)
    assert probed == [torch.device("cuda", 1)]


class Batching(Scripted):
    """Fails on a frame from the source "raises", and gives NaN for one from "nan"."""

    batch_size = 4

    def __call__(self, frame):
        if frame.source == "raises":
            raise RuntimeError("out of memory")
        return self.regions._replace(objectness=[np.nan]) if frame.source == "nan" else self.regions

    def batch(self, frames):
        return list(map(self, frames))


@pytest.mark.parametrize("fault", ["raises", "nan", "too large", "scene"])
def test_a_bad_frame_costs_the_other_cameras_no_graph_and_no_event(fault, monkeypatch):
    build = SceneBuilder.__call__
    monkeypatch.setattr(
        SceneBuilder, "__call__", lambda *a: 1 / 0 if a[-1].source == "scene" else build(*a)
    )
    bad = np.zeros((1100, 1000, 3), np.uint8) if fault == "too large" else BLANK
    together, alone = (Pipeline(Config(max_megapixels=1), model=Batching([CUP])) for _ in range(2))
    events = []
    for stamp_ns in range(10**9, 2 * 10**9, 10**8):
        left, right = (Frame(BLANK, stamp_ns, stream=name) for name in ("left", "right"))
        first, error, last = together.try_batch([left, Frame(bad, source=fault), right])
        assert isinstance(error, Exception)
        assert [first, last] == [alone(left), alone(right)]
        events += first.events + last.events
    assert [event.kind for event in events] == ["appeared"] * 2


def test_in_turn_a_frame_is_tracked_only_when_its_graph_is_taken(monkeypatch):
    built, build = [], SceneBuilder.__call__
    monkeypatch.setattr(SceneBuilder, "__call__", lambda *a: built.append(a[-1]) or build(*a))
    graphs = Pipeline(model=Batching([CUP])).try_in_turn([Frame(BLANK)] * 3)
    assert [len(built) for _ in graphs] == [1, 2, 3]


def test_a_batch_is_weighed_in_one_call_and_each_frame_gets_its_own_result(monkeypatch):
    models = Scripted([CUP, TABLE], [(0, "on", 1, 0.9)]), Scripted([THING, JUNK])
    model, calls, call = Batching(), [], Graphed.__call__
    model.batch = lambda _: [one.regions for one in models]
    expected = [Pipeline(model=one)(BLANK) for one in models]
    monkeypatch.setattr(Graphed, "__call__", lambda *a: calls.append(len(a[1])) or call(*a))
    for graph, alone in zip(Pipeline(model=model).batch([BLANK] * 2), expected, strict=True):
        assert labels(graph) == labels(alone)
        assert graph.nodes[0].score == pytest.approx(alone.nodes[0].score, abs=1e-5)
    assert calls == [2]


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        ({"max_rate": 2, "unknown_threshold": 0.5, "energy_threshold": 3}, True),
        ({"iterations": 3}, False),
        ({"calibrated": False}, False),
    ],
)
def test_only_a_setting_that_changes_the_inference_has_it_captured_anew(change, is_kept):
    pipeline = Pipeline(model=Scripted([CUP]))
    graphs = pipeline._detector.weigher.graphs
    pipeline.reconfigure(pipeline.config.updated(change))
    assert (pipeline._detector.weigher.graphs is graphs) == is_kept


@pytest.mark.parametrize(("threads", "expected"), [(0, 3), (5, 5)])
def test_the_model_runs_on_the_free_cores_unless_threads_is_set(monkeypatch, threads, expected):
    used = []
    monkeypatch.setattr(FreeCores, "threads", lambda *_: 3)
    monkeypatch.setattr(
        Scripted, "__call__", lambda self, _: used.append(torch.get_num_threads()) or self.regions
    )
    Pipeline(Config(threads=threads), model=Scripted())(BLANK)
    assert used == [expected]
