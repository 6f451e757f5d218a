"""The Triton kernel is used only once it has run, and agreed with the portable version."""

import pytest
import torch

from sgg_perception import Config
from sgg_perception.openset import propagation
from sgg_perception.openset.methods import decide, settings_in_effect


def infer(settings=None):
    random = torch.Generator().manual_seed(0)
    logits, relations = torch.randn(6, 4, generator=random), torch.rand(6, 6, generator=random)
    decision = decide(logits.softmax(1)[:, :3], relations, logits, settings or Config())
    return torch.column_stack(decision).tolist()


@pytest.fixture
def use_kernel(monkeypatch):
    def use(kernel):
        monkeypatch.setattr(propagation, "kernel_problems", {})
        monkeypatch.setattr(propagation, "_runs_triton", lambda _: True)
        monkeypatch.setattr(propagation, "_propagate_fused", kernel)

    return use


def without_compiler(*_):
    raise RuntimeError("Failed to find C compiler.")


def without_updates(observed, foreground, background, *_):
    return foreground, background


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [(without_compiler, "Failed to find C compiler."), (without_updates, "its results are wrong")],
)
def test_a_kernel_that_fails_or_disagrees_is_dropped_once(use_kernel, caplog, kernel, cause):
    expected = infer()
    use_kernel(kernel)
    assert infer() == infer() == expected
    assert caplog.messages == [f"Not using the Triton kernel: {cause}"]


def test_a_sound_kernel_is_checked_once_and_then_used(use_kernel):
    sizes = []
    use_kernel(lambda *a: sizes.append(a[0].shape[-1]) or propagation.propagate_portable(*a))
    infer(), infer()
    assert sizes == [16, 6, 6]


@pytest.mark.parametrize("method", ["none", "threshold", "energy", "initial", "simple", "full"])
def test_the_settings_in_effect_are_all_that_a_method_reads(method):
    changed = {"foreground_scale": 0.6, "unknown_scale": 0.45, "energy_threshold": -1.5}
    settings = Config(method=method, iterations=3, **changed)
    assert infer(settings_in_effect(settings)) == infer(settings)
