"""Checks an installation. Each check imports for itself, so that one failure hides no other."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal, NamedTuple

from sgg_perception.errors import SggError

if TYPE_CHECKING:
    from sgg_perception.config import Config

_LIBRARIES = (
    "numpy", "cv2", "torch", "pydantic", "yaml", "PIL.Image", "scipy.optimize", "safetensors",
    "huggingface_hub", "rosbags", "mcap", "zstandard", "networkx", "pycocotools.mask", "tqdm",
    "filelock",
)  # fmt: skip
_INSTALL = "Activate the environment that you installed into, or run scripts/install_libraries.py."
_REINSTALL = 'Reinstall it. If it was built for numpy 1, as apt\'s are, pip install "numpy<2".'


class Finding(NamedTuple):
    level: Literal["ok", "note", "fault"]
    text: str
    remedy: str = ""


def examine(load_config: Callable[[], "Config"]) -> Iterator[tuple[str, Finding]]:
    checks: dict[str, Callable[[], Finding]] = {
        "Python": lambda: Finding("ok", f"{sys.version.split()[0]} at {sys.executable}"),
        "libraries": _libraries,
        "ROS": _ros,
        "device": lambda: _device(load_config()),
        "weights": lambda: _weights(load_config()),
        "OpenCV": _opencv,
        "cv_bridge": _cv_bridge,
    }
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

    from sgg_perception.models.runtime.device import choose_target

    target = choose_target(config)
    if target.device.type == "cuda":
        return Finding("ok", f"{target}: {torch.cuda.get_device_name(target.device)}")
    if config.device == "cpu":
        return Finding("ok", str(target))
    if torch.version.cuda is None:
        remedy = "For a GPU, install a CUDA build of torch; on a Jetson, NVIDIA's own."
        return Finding("note", f"{target}: this torch is built without CUDA", remedy)
    remedy = "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES; in a container, pass the GPU in."
    return Finding("note", f"{target}: CUDA {torch.version.cuda} finds no GPU", remedy)


def _weights(config: "Config") -> Finding:
    from sgg_perception.models.coco import CLASSES
    from sgg_perception.models.hub import local_checkpoint
    from sgg_perception.models.relations.model import load_relation_model
    from sgg_perception.models.weights import load_detr, load_head

    load_head(config.proposal_weights)
    load_relation_model(config.relation_model, CLASSES)
    if path := local_checkpoint(config.detector_weights):
        load_detr(config.detector_weights)  # A copy may have been cut short.
        return Finding("ok", str(path))
    return Finding(
        "note",
        "DETR's weights (167 MB) will be downloaded on first use",
        "Without a network, copy them here and set detector_weights.",
    )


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
