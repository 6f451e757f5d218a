import os

import pytest

from sgg_perception import cores


@pytest.mark.parametrize(
    ("quota", "expected"), [("max 100000", 6), ("200000 100000", 2), ("10000 100000", 1)]
)
def test_a_containers_quota_and_the_affinity_bound_the_cores(
    monkeypatch, tmp_path, quota, expected
):
    (tmp_path / "cpu.max").write_text(quota + "\n")
    monkeypatch.setattr(cores, "_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(6)))
    assert cores.usable_cores.__wrapped__() == expected
