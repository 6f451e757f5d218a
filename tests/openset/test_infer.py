import json
from pathlib import Path

import numpy as np
import pytest

from sgg_perception.errors import ConfigError, InputError
from sgg_perception.openset import infer

GOLDEN = json.loads((Path(__file__).parent / "golden.json").read_text())
INFERRING = ["initial", "simple", "full"]
METHODS = ["none", "threshold", "energy", *INFERRING]


@pytest.mark.parametrize("method", INFERRING)
@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case["name"])
def test_matches_the_literal_evaluation(case, method):
    settings = {name: case[name] for name in ("foreground_scale", "unknown_scale", "iterations")}
    result = infer(case["object_probs"], case["relation_probs"], method=method, **settings)
    expected = case["expected"][method]
    np.testing.assert_allclose(result.q, expected["q"], atol=1e-4)
    np.testing.assert_allclose(result.score, expected["score"], atol=1e-4)
    assert result.unknown.tolist() == expected["unknown"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 2, 9])
@pytest.mark.parametrize("foreground_scale", [0, 0.5, 1])
def test_stays_finite_on_saturated_input(method, count, foreground_scale):
    rng = np.random.default_rng(count)
    classes = np.eye(3)[rng.integers(3, size=count)][:, :2]
    result = infer(
        classes,
        rng.integers(2, size=(count, count)),
        method=method,
        foreground_scale=foreground_scale,
        iterations=200,
        object_logits=classes * 40,
    )
    assert result.q.shape == (count, 3)
    assert np.isfinite(result.score).all()
    np.testing.assert_allclose(result.q.sum(1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("method", "unknown"),
    [("none", [False, False]), ("threshold", [False, True]), ("energy", [True, False])],
)
def test_rules_put_the_known_mass_on_the_class_decided(method, unknown):
    result = infer(
        [[0.8, 0.1], [0.2, 0.1]],
        np.zeros((2, 2)),
        method=method,
        unknown_scale=0.5,
        object_logits=[[1, 0], [6, 5]],
        energy_threshold=-3,
    )
    assert result.unknown.tolist() == unknown
    assert result.score == pytest.approx([0.8, 0.2])
    assert result.q[[0, 1], np.array(unknown, int)] == pytest.approx([0.9, 0.3])
    assert result.q[:, 2] == pytest.approx([0.1, 0.7])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(5))
def test_reordering_regions_only_reorders_the_result(method, seed):
    rng = np.random.default_rng(seed)
    classes = rng.dirichlet([0.3] * 5, 12)[:, :4]
    relations, order = rng.random((12, 12)) ** 3, rng.permutation(12)
    first = infer(classes, relations, method=method, object_logits=classes * 20)
    second = infer(
        classes[order], relations[order][:, order], method=method, object_logits=classes[order] * 20
    )
    for plain, reordered in zip(first, second, strict=True):
        np.testing.assert_allclose(plain[order], reordered, atol=1e-4)


@pytest.mark.parametrize(
    ("classes", "relations", "options", "error", "cause"),
    [
        ([[0.5]], np.zeros((2, 2)), {}, InputError, "n x n"),
        ([[np.nan]], [[0]], {}, InputError, "between 0 and 1"),
        ([[7.0]], [[0]], {}, InputError, "between 0 and 1"),
        ([[0.5]], [[0]], {"method": "energy"}, ConfigError, "logits"),
        ([[0.5]], [[0]], {"method": "fulll"}, ConfigError, "fulll"),
    ],
)
def test_bad_input_is_named(classes, relations, options, error, cause):
    with pytest.raises(error, match=cause):
        infer(classes, relations, **options)
