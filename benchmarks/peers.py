"""Times one peer. `speed.py` starts this in the peers' own environment."""

import json
import os
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

# Both libraries would report their use to their makers.
os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}
sys.modules["openvino_telemetry"] = None

DETR = "facebook/detr-resnet-50"
QUANTIZED = Path(sys.prefix, "quantized")


def stock_detr(images, device, threads):
    import torch
    from transformers import AutoImageProcessor, DetrForObjectDetection

    processor = AutoImageProcessor.from_pretrained(DETR, do_resize=False)
    model = DetrForObjectDetection.from_pretrained(DETR).eval().to(device)
    torch.set_num_threads(threads)

    @torch.inference_mode()
    def detect(rgb):
        output = model(**processor(rgb, return_tensors="pt").to(device))
        (found,) = processor.post_process_object_detection(output, 0.5, [rgb.shape[:2]])
        return found["boxes"].cpu()

    return detect, images


def as_floats(images):
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32) / 255


def random_yolo(name, images):
    """It finds no boxes, which spares it its NMS and masks, and can only flatter it."""
    import torch
    from ultralytics import YOLO

    torch.manual_seed(0)
    yolo = YOLO(f"{name}.yaml")
    # With fitted batch norms the activations are of a trained network's size. Otherwise they fade
    # to denormal numbers, which are slow.
    for layer in yolo.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        yolo.model.train()(torch.from_numpy(as_floats(images)))
        for classifier in yolo.model.model[-1].cv3:
            classifier[-1].bias -= 100
    yolo.model.eval()
    return yolo


def yolo_in_torch(name, images, device, threads):
    """As yolo_ros runs it."""
    import torch

    yolo = random_yolo(name, images)

    def detect(rgb):
        bgr = rgb[..., ::-1]
        return yolo.predict(bgr, device=device, verbose=False)[0].boxes.xyxy.cpu()

    assert not any(len(detect(image)) for image in images)
    torch.set_num_threads(threads)  # after the first call, in which Ultralytics sets its own
    return detect, images


def quantize_yolo(name, images, path):
    """NNCF's mixed preset, as Ultralytics' own export uses, but with the head in int8 too."""
    import nncf
    import openvino
    import torch

    network, inputs = random_yolo(name, images).model.fuse(verbose=False), as_floats(images)
    network.model[-1].export, network.model[-1].format = True, "openvino"
    example = torch.from_numpy(inputs[:1])
    with torch.no_grad():
        network(example)  # which makes its anchors
        traced = torch.jit.trace(network, example, check_trace=False)
    model = openvino.convert_model(traced, input=[example.shape], example_input=example)
    calibration, preset = nncf.Dataset(list(inputs[:, None])), nncf.QuantizationPreset.MIXED
    model = nncf.quantize(model, calibration, preset=preset, subset_size=len(inputs))
    openvino.save_model(model, path)


def yolo_in_openvino(name, images, device, threads):
    """The network alone, on ready floats."""
    import openvino

    if not (path := QUANTIZED / f"{name}.xml").exists():
        quantize_yolo(name, images, path)
    options = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    request = openvino.Core().compile_model(path, "CPU", options).create_infer_request()
    return request.infer, as_floats(images)[:, None]


def main(peer, images, device, threads, frames):
    name, _, runtime = peer.partition(":")
    given = np.load(images), device, int(threads)
    if name == "detr":
        detect, inputs = stock_detr(*given)
    else:
        detect, inputs = {"torch": yolo_in_torch, "openvino": yolo_in_openvino}[runtime](
            name, *given
        )
    times = []
    for index in range(-2, int(frames)):
        start = perf_counter()
        detect(inputs[index % len(inputs)])
        times.append((perf_counter() - start) * 1e3)
    # `getrusage` would count the process that started this one.
    memory = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3
    print(json.dumps({"median_ms": np.median(times[2:]), "peak_memory_mb": memory}))


if __name__ == "__main__":
    main(*sys.argv[1:])
