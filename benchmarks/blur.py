"""How often real pictures count as blind, as they are and blurred.

    python -m benchmarks.blur DATA

The pictures are from data sets that the check was not developed on.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.sensors.blindness import BlindnessCheck

SETS = "nyu/val.json", "spot/test.json", "tools/test.json", "doors/test.json"
WIDTH, PICTURES = 640, 90


def gaussian(sigma):
    return lambda rgb, _: cv2.GaussianBlur(rgb, (0, 0), sigma)


def motion(pixels):
    """Sideways and upwards by turns."""
    return lambda rgb, number: cv2.blur(rgb, (pixels, 1) if number % 2 else (1, pixels))


BLURS = {
    "none": lambda rgb, _: rgb,
    **{f"Gaussian {sigma}": gaussian(sigma) for sigma in (2, 4, 8)},
    **{f"motion {pixels}": motion(pixels) for pixels in (7, 15, 31)},
}


def main(data):
    noise = np.random.default_rng(0).normal(0, 2, (WIDTH, WIDTH, 3)).round().astype(np.int16)
    for name in SETS:
        images = read_annotations(data / name).images[:PICTURES]
        blind = dict.fromkeys(BLURS, 0)
        for number, image in enumerate(images):
            rgb = read_annotated(image, 50).rgb
            scale = WIDTH / max(rgb.shape)
            rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for kind, blur in BLURS.items():
                # A sensor's noise comes after the blur.
                grain = noise[: rgb.shape[0], : rgb.shape[1]] * (kind != "none")
                taken = cv2.add(blur(rgb, number), grain, dtype=cv2.CV_8U)
                blind[kind] += bool(BlindnessCheck()(taken, 0))
        shares = (f"{kind} {count / len(images):.0%}" for kind, count in blind.items())
        print(f"{name} ({len(images)}):", ", ".join(shares), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
