"""Checks an installation. Each check imports for itself, so that one failure hides no other."""

import os
import platform
import shutil
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from time import perf_counter
from typing import TYPE_CHECKING, Literal, NamedTuple

from sgg_perception.errors import SggError

if TYPE_CHECKING:
    from sgg_perception.config import Config

_LIBRARIES = (
    "numpy", "cv2", "torch", "pydantic", "yaml", "PIL.Image", "scipy.optimize", "safetensors",
    "huggingface_hub", "rosbags", "mcap", "zstandard", "networkx", "pycocotools.mask", "tqdm",
    "filelock",
)  # fmt: skip
_RUNTIMES = "torch", "triton", "onnx", "onnxruntime", "openvino", "tensorrt"
_FAST_FLAGS = {
    "avx2", "avx512f", "avx_vnni", "avx512_vnni", "avx512_bf16", "amx_int8", "asimd", "asimddp",
    "i8mm",
}  # fmt: skip
_TIMED_FRAMES = 20
_INSTALL = "Activate the environment that you installed into, or run scripts/install_libraries.py."
_REINSTALL = 'Reinstall it. If it was built for numpy 1, as apt\'s are, pip install "numpy<2".'


class Finding(NamedTuple):
    level: Literal["ok", "note", "fault"]
    text: str
    remedy: str = ""


def examine(
    load_config: Callable[[], "Config"], try_device: bool = False
) -> Iterator[tuple[str, Finding]]:
    """With `try_device`, it also starts the model as the node would, and times it."""
    checks: dict[str, Callable[[], Finding]] = {
        "Python": lambda: Finding("ok", f"{sys.version.split()[0]} at {sys.executable}"),
        "libraries": _libraries,
        "ROS": _ros,
        "device": lambda: _device(load_config()),
        "weights": lambda: _weights(load_config()),
        "OpenCV": _opencv,
        "cv_bridge": _cv_bridge,
    }
    if try_device:
        checks |= {"computer": _computer, "self-check": lambda: _self_check(load_config())}
    for name, check in checks.items():
        try:
            yield name, check()
        except SggError as error:
            yield name, Finding("fault", str(error))
        except Exception as error:  # A library built for another numpy or CUDA fails in any way.
            yield name, Finding("fault", f"{type(error).__name__}: {error}", _INSTALL)


def _libraries() -> Finding:
    packages = (name.partition(".")[0] for name in _LIBRARIES)
    if missing := [name for name in packages if not find_spec(name)]:
        return Finding("fault", f"missing: {', '.join(missing)}", _INSTALL)
    for name in _LIBRARIES:
        try:
            module = import_module(name)
            if name == "torch":
                module.zeros(1).numpy()
        except Exception as error:
            return Finding("fault", f"{name} is installed, but fails: {error}", _REINSTALL)
    versions = {name: import_module(name).__version__ for name in _LIBRARIES[:4]}
    text = ", ".join(f"{name} {number}" for name, number in versions.items())
    if versions["pydantic"].startswith("1."):
        return Finding("fault", f"{text}; pydantic 2 is needed", _INSTALL)
    return Finding("ok", text)


def _ros() -> Finding:
    if not find_spec("rclpy"):
        return Finding(
            "note",
            "rclpy is not found; only the node and `sgg replay` need it",
            "For those, source /opt/ros/DISTRO/setup.bash and your workspace.",
        )
    if not find_spec("sgg_perception.msg"):
        return Finding(
            "fault",
            "rclpy is found, but this package's messages are not",
            "Run `colcon build` in your workspace, and source its install/setup.bash.",
        )
    first = shutil.which("python3") or "nothing"
    if os.path.dirname(first) != os.path.dirname(sys.executable):  # noqa: PTH120
        return Finding(
            "fault",
            f"the node would run in {first}",
            "Activate this environment before you launch.",
        )
    return Finding("ok", f"{os.environ.get('ROS_DISTRO', 'rclpy')}, with this package's messages")


def _device(config: "Config") -> Finding:
    import torch

    from sgg_perception.models.runtime.targets import candidate_targets

    target = candidate_targets(config)[0]
    if target.device.type == "cuda" and torch.cuda.is_available():
        return Finding("ok", f"{target}: {torch.cuda.get_device_name(target.device)}")
    if target.device.type == "cuda" or config.device == "cpu":
        return Finding("ok", str(target))
    if torch.version.cuda is None:
        remedy = "For a GPU, install a CUDA build of torch; on a Jetson, NVIDIA's own."
        return Finding("note", f"{target}: this torch is built without CUDA", remedy)
    remedy = "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES; in a container, pass the GPU in."
    return Finding("note", f"{target}: CUDA {torch.version.cuda} finds no GPU", remedy)


def _weights(config: "Config") -> Finding:
    from sgg_perception.models.bundle import Bundle
    from sgg_perception.models.hub import CHECKPOINTS

    bundle = Bundle(config)
    absent = [CHECKPOINTS[n] for n, f in bundle.folders.items() if not CHECKPOINTS[n].local(f)]
    if absent:
        downloads = " and ".join(f"{one.repository} ({one.megabytes} MB)" for one in absent)
        settings = " and ".join(one.setting for one in absent)
        return Finding(
            "note",
            f"{downloads} will be downloaded on first use",
            f"Without a network, copy the weights here and set {settings}.",
        )
    bundle.network()  # A copy may have been cut short.
    if bundle.tuning_problem:
        return Finding("note", bundle.tuning_problem)
    return Finding("ok", f"{', '.join(bundle.folders)}; fingerprint {bundle.fingerprint}")


def _computer() -> Finding:
    from sgg_perception import __version__
    from sgg_perception.cores import usable_cores
    from sgg_perception.models.runtime.device import cpu_flags

    packages = packages_distributions()
    runtimes = (name for module in _RUNTIMES for name in sorted(set(packages.get(module, ()))))
    lines = [
        f"sgg_perception {__version__} on {platform.platform()}",
        " ".join([f"{usable_cores()} cores", *sorted(cpu_flags() & _FAST_FLAGS)]),
        ", ".join(f"{name} {version(name)}" for name in runtimes),
    ]
    return Finding("ok", "\n".join(lines))


def _self_check(config: "Config") -> Finding:
    from sgg_perception.evaluation.timing import time_pipeline
    from sgg_perception.models.runtime.network_cache import cache_root
    from sgg_perception.models.runtime.self_check import check_picture
    from sgg_perception.pipeline import Pipeline

    started = perf_counter()
    pipeline = Pipeline(config)
    pipeline.warm_up(batch=max(len(config.cameras), 1))
    start_up = perf_counter() - started
    timing, paths = time_pipeline(pipeline, [check_picture()], _TIMED_FRAMES), pipeline.paths()
    lines = [
        *(f"{name}: {text}" for name, text in paths.items()),
        f"start: {start_up:.1f} s, with the prepared network kept in {cache_root()}",
        f"a 640x480 frame: {timing['median_ms']:.1f} ms, {timing['peak_memory_mb']:.0f} MB at most",
    ]
    return Finding("ok" if paths["fallbacks"] == "none" else "note", "\n".join(lines))


def _opencv() -> Finding:
    builds = sorted(set(packages_distributions().get("cv2", [])))
    if len(builds) > 1:
        return Finding(
            "note",
            f"{' and '.join(builds)} both provide cv2, and one hides the other",
            "Uninstall them all, and install the one that you want.",
        )
    return Finding("ok", "no two builds clash")


def _cv_bridge() -> Finding:
    import numpy

    if find_spec("cv_bridge") and not numpy.__version__.startswith("1."):
        return Finding(
            "note",
            f"it can crash beside numpy {numpy.__version__}; the node does not use it by default",
            'If your other nodes use it in this environment, pip install "numpy<2".',
        )
    return Finding("ok", "no conflict")
