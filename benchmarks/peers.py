"""Times one peer, image to boxes. `speed.py` starts this in the peers' own environment."""

import json
import resource
import sys
from time import perf_counter

import numpy as np
import torch

DETR = "facebook/detr-resnet-50"


def stock_detr(device):
    from transformers import AutoImageProcessor, DetrForObjectDetection

    processor = AutoImageProcessor.from_pretrained(DETR, do_resize=False)
    model = DetrForObjectDetection.from_pretrained(DETR).eval().to(device)

    @torch.inference_mode()
    def detect(rgb):
        output = model(**processor(rgb, return_tensors="pt").to(device))
        (found,) = processor.post_process_object_detection(output, 0.5, [rgb.shape[:2]])
        return found["boxes"].cpu()

    return detect


def yolov8m(device):
    from ultralytics import YOLO

    # Random weights find no boxes, which spares YOLO its NMS and can only flatter it.
    model = YOLO("yolov8m.yaml")
    return lambda rgb: model.predict(rgb, device=device, verbose=False)[0].boxes.xyxy.cpu()


def main(peer, images, device, threads, frames):
    detect = {"detr": stock_detr, "yolov8m": yolov8m}[peer](device)
    images = np.load(images)
    for image in images:
        detect(image)
    torch.set_num_threads(int(threads))  # after the warm-up, in which Ultralytics sets its own
    times = []
    for index in range(int(frames)):
        start = perf_counter()
        detect(images[index % len(images)])
        times.append((perf_counter() - start) * 1e3)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    result = {"median_ms": np.median(times), "p99_ms": np.percentile(times, 99)}
    print(json.dumps(result | {"peak_memory_mb": memory}))


if __name__ == "__main__":
    main(*sys.argv[1:])
