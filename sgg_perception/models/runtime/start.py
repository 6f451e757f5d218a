"""Starts the fastest engine that works on this computer and agrees with plain float32."""

import hashlib
import logging
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from safetensors.torch import load_file, save_file

from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import ModelError, in_one_line
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.protocol import Regions
from sgg_perception.models.resize import CAMERA_SIZES, input_shape
from sgg_perception.models.runtime.engines import Engine, OnnxRuntimeEngine, TorchEngine
from sgg_perception.models.runtime.export import export_onnx
from sgg_perception.models.runtime.int8 import Kernels, quantize
from sgg_perception.models.runtime.libraries import import_onnxruntime
from sgg_perception.models.runtime.network_cache import NetworkCache
from sgg_perception.models.runtime.openvino_engine import OpenVinoEngine
from sgg_perception.models.runtime.prepare import cast_parameters
from sgg_perception.models.runtime.self_check import check_picture, disagreement
from sgg_perception.models.runtime.targets import (
    OPENVINO,
    PLAIN,
    TENSORRT,
    TORCH,
    Target,
    candidate_targets,
)
from sgg_perception.models.runtime.threads import thread_limit, torch_threads

_CHECKED_SIZE = 640

_log = logging.getLogger(__name__)


def start_engine(bundle: Bundle, settings: ModelSettings) -> tuple[Engine, list[str]]:
    """The engine, and a line for each faster one that says why it is not in use."""
    threads = settings.threads or thread_limit()
    with torch_threads(1):  # nothing is known yet of how busy the computer is
        return _first_sound_engine(bundle, settings, threads)


def _first_sound_engine(
    bundle: Bundle, settings: ModelSettings, threads: int
) -> tuple[Engine, list[str]]:
    targets, dropped = candidate_targets(settings), []
    if bundle.int8_ranges is None and any(target.precision == "int8" for target in targets):
        targets = [target for target in targets if target.precision != "int8"]
        dropped.append(
            "Not using int8: its ranges were measured on other backbone weights. "
            "Measure yours with `sgg train statistics`, and set statistics_file."
        )
        _log.warning("%s", dropped[-1])
    if targets == [PLAIN]:
        return TorchEngine(bundle.network(), PLAIN), dropped
    files = NetworkCache(_key(bundle, settings))
    plain = Regions(**load_file(files.file("plain.safetensors", partial(_write_plain, bundle))))
    for target in targets:
        try:
            engine = _build(bundle, target, files, threads, settings.image_size)
            problem = disagreement(_look(engine), plain)
        except Exception as error:  # each library has errors of its own
            problem = in_one_line(error)
        if not problem:
            return engine, dropped
        dropped.append(f"Not using {target}: {problem}")
        _log.warning("%s", dropped[-1])
    raise ModelError(f"nothing runs the network on {targets[-1].device}. {dropped[-1]}")


def _build(
    bundle: Bundle, target: Target, files: NetworkCache, threads: int, image_size: int
) -> Engine:
    if target.runtime == TORCH:
        return TorchEngine(bundle.network(), target)
    kernels = Kernels.of(target) if target.precision == "int8" else ()
    name = "-".join(map(str, (target.precision, *kernels))).replace("torch.", "") + ".onnx"
    graph = partial(files.file, name, partial(_write_graph, bundle, target))
    if target.runtime == OPENVINO:
        shapes = [input_shape(*size, image_size) for size in CAMERA_SIZES]
        return OpenVinoEngine(graph, files, target, threads, shapes)
    import_onnxruntime()  # fails sooner than an export
    if target.runtime == TENSORRT:
        _log.warning("TensorRT takes minutes to build for each image size that is new to it.")
    with files.lock:  # TensorRT keeps what it compiles beside the graph
        return OnnxRuntimeEngine(graph(), target, threads)


def _look(engine: Engine) -> Regions:
    return engine.look([check_picture()], _CHECKED_SIZE)[0]


def _write_plain(bundle: Bundle, path: Path) -> None:
    fields = _look(TorchEngine(bundle.network(), PLAIN))._asdict()
    save_file({name: v.contiguous() for name, v in fields.items() if v is not None}, path)


def _write_graph(bundle: Bundle, target: Target, path: Path) -> None:
    _log.warning("Preparing the network for %s. This happens once, and takes some seconds.", target)
    network = bundle.network()
    if target.precision == "int8":
        assert bundle.int8_ranges is not None
        for name, ranges in bundle.int8_ranges.items():
            quantize(network.get_submodule(name), ranges, target)
    cast_parameters(network, target.dtype)
    export_onnx(network, path)


def _key(bundle: Bundle, settings: ModelSettings) -> str:
    """All that an exported graph depends on, besides its target."""
    parts = bundle.fingerprint, settings.max_regions, _code_digest(), version("torch")
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _code_digest() -> str:
    # Resolved, as `colcon build --symlink-install` leaves links to files that are gone.
    models = Path(__file__).resolve().parents[1]
    sources = models.parent / "boxes.py", *sorted(models.rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
