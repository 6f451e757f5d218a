"""The mask head on true boxes over 16 pixels: mean IoU with the true masks, on its own grid.

scripts/env python benchmarks/masks.py DATA/coco128/test.json DATA/tools/test.json
"""

import click
import cv2
import numpy as np
import torch

from sgg_perception import Config
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.heads.mask_head import MASK_SIDE
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.prepare import prepare
from sgg_perception.models.runtime.targets import torch_target

LEAST_SIDE = 16


@torch.inference_mode()
def overlaps(networks, image, device):
    """A row for each object: the IoU of each network's mask, and then that of the box itself."""
    large = (image.boxes[:, 2:] - image.boxes[:, :2]).min(1) > LEAST_SIDE
    rows = [row for row in image.masks if large[row] and not image.crowd[row]]
    if not rows:
        return []
    truth = []
    for row in rows:
        x0, y0, x1, y1 = image.boxes[row].round().clip(min=0).astype(int)
        inside = image.mask(row)[y0:y1, x0:x1].astype(np.float32)
        truth.append(cv2.resize(inside, (MASK_SIDE,) * 2, interpolation=cv2.INTER_AREA) > 0.5)
    pixels = network_input(read_annotated(image, 64).rgb, 640, device)
    boxes = torch.from_numpy(image.boxes[rows]) / torch.tensor([image.width, image.height] * 2)
    maps, found = networks[0].features(pixels), []
    for heads in (network.heads for network in networks):
        pyramid = heads.pyramid([maps[name] for name in heads.layout.reads])
        found.append(heads.masks(pyramid, pixels, boxes[None].to(device))[0].cpu().numpy() > 0)
    found = np.array([*found, np.ones_like(truth)])
    return ((found & truth).sum((2, 3)) / (found | truth).sum((2, 3)).clip(min=1)).T


@click.command(help=__doc__)
@click.argument("annotations", nargs=-1, required=True, type=click.Path(exists=True))
def main(annotations):
    target = torch_target(Config())
    networks = [prepare(Bundle(Config(quality=q)).network(), target) for q in ("best", "fast")]
    for path in annotations:
        images = read_annotations(path).images
        rows = [row for image in images for row in overlaps(networks, image, target.device)]
        best, fast, box = np.mean(rows, 0)
        print(f"{path}: {len(rows)} objects; best {best:.3f}, fast {fast:.3f}, the box {box:.3f}")


if __name__ == "__main__":
    main()
