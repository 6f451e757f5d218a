"""The Triton kernel: on a GPU where there is one, and otherwise in Triton's interpreter."""

import os
from functools import partial

import numpy as np
import pytest
import torch

from sgg_perception import Config
from sgg_perception.openset import methods, propagation
from tests.openset.test_infer import GOLDEN

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"
fused = pytest.importorskip("sgg_perception.openset.fused", reason="Triton is not installed")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # exp(large) is infinity


@pytest.fixture
def decide(monkeypatch):
    kernel = partial(fused.propagate_fused, least_mass=propagation.LEAST_MASS)
    monkeypatch.setattr(methods, "propagate", kernel)

    def run(classes, relations, **settings):
        tensors = (
            torch.tensor(x, dtype=torch.float32, device=DEVICE) for x in (classes, relations)
        )
        return methods.decide(*tensors, None, Config(method="full", **settings)).q.cpu().numpy()

    return run


@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case["name"])
def test_matches_the_literal_evaluation(case, decide):
    settings = {name: case[name] for name in ("foreground_scale", "unknown_scale", "iterations")}
    q = decide(case["object_probs"], case["relation_probs"], **settings)
    np.testing.assert_allclose(q, case["expected"]["full"]["q"], atol=1e-4)


def test_images_of_a_batch_do_not_mix(decide):
    rng = np.random.default_rng(0)
    classes, relations = rng.dirichlet([1] * 3, (2, 5))[..., :2], rng.random((2, 5, 5))
    together = decide(classes, relations, iterations=4)
    np.testing.assert_allclose(
        together[1], decide(classes[1], relations[1], iterations=4), atol=1e-6
    )


def test_the_kernel_passes_the_check_that_it_gets_at_the_start(monkeypatch):
    monkeypatch.setattr(propagation, "kernel_problems", {})
    assert propagation._kernel_problem(torch.device(DEVICE), 32) == ""
