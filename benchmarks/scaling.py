"""How a frame's time grows with image size, objects and cameras: `python -m benchmarks.scaling`."""

from itertools import count
from time import perf_counter

import cv2
import numpy as np
from skimage import data

from sgg_perception import Config, Frame, Pipeline
from tests.stand_in import Scripted

_stamps = count(0, 33_000_000)


def median_ms(pipeline, rgb, cameras=1):
    times = []
    for _ in range(30):
        stamp_ns, start = next(_stamps), perf_counter()
        for camera in range(cameras):
            pipeline(Frame(rgb, stamp_ns, stream=str(camera)))
        times.append((perf_counter() - start) * 1e3 / cameras)
    pipeline.scene.reset()
    return f"{np.median(times):.1f} ms a frame"


def main():
    photograph, pipeline = data.stereo_motorcycle()[0], Pipeline()
    for size in ((320, 240), (640, 480), (1920, 1080), (3840, 2160)):
        print(f"{size[0]}x{size[1]}: {median_ms(pipeline, cv2.resize(photograph, size))}")
    rgb = cv2.resize(photograph, (640, 480))
    print(f"4 cameras: {median_ms(pipeline, rgb, 4)}")
    print(f"max_regions 100: {median_ms(Pipeline(Config(max_regions=100)), rgb)}")
    for objects in (0, 10, 30, 100):
        corners = ((n % 10 * 64, n // 10 * 48) for n in range(objects))
        rows = [((x, y, x + 50, y + 40), "cup", 0.99, 0.9) for x, y in corners]
        print(f"{objects} objects, no model: {median_ms(Pipeline(model=Scripted(rows)), rgb)}")


if __name__ == "__main__":
    main()
