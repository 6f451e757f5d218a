"""Imports the optional runtimes. Both would report their use to their makers, unless stopped."""

import os
import sys
from importlib import import_module
from typing import Any


def import_openvino() -> Any:
    # Where this package does not import, OpenVINO takes a stub that does nothing in its place.
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    return import_module("openvino")


def import_onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library starts
    onnxruntime = import_module("onnxruntime")
    onnxruntime.disable_telemetry_events()  # for a program that has started it already
    return onnxruntime
