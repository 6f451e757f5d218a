"""The recordings that the tracker is scored on, with the model's regions kept in a cache."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from benchmarks.tracking.crowds import crowd
from benchmarks.tracking.static_truth import label_static_scene
from sgg_perception import Config, Pipeline
from sgg_perception.evaluation.identity import Tracked, in_video
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated, read_frames
from sgg_perception.models.protocol import Regions
from sgg_perception.sensors.preparation import FramePreparer

CROWDS = {f"crowd_{seed}": {"seed": seed, "pan": pan} for seed, pan in enumerate((0, 0, 0, 150), 1)}
MOT = {"mot_first_half": slice(87), "mot_second_half": slice(87, None), "mot": slice(None)}
DEVELOPMENT = (*CROWDS, "mot_first_half", "kitchen", "lounge_1", "tum_fr3_cabinet_1")
HELD_OUT = ("mot_second_half", "mot", "lounge_2", "lounge_4", "tum_fr1_rpy")


@dataclass
class Recording:
    frames: list
    detections: list
    """What `Pipeline.detect` gave for each frame."""
    truth: list
    ignored: list
    """For each frame, the boxes in which nothing is scored."""
    label: str = ""
    """The only class that the truth has, if it has only one."""
    true_poses: list | None = None
    """Where those of the frames were spoilt."""


class CachedModel:
    """Runs the default model on a frame only if `folder` does not hold its regions yet."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._model = folder, None
        names = self._cached("names", lambda m: {"classes": m.classes, "predicates": m.predicates})
        self.classes, self.predicates = (names[key].tolist() for key in ("classes", "predicates"))

    def __call__(self, frame):
        def run(model):
            parts = model(frame)._replace(features=None)._asdict().items()
            return {name: torch.as_tensor(part).cpu() for name, part in parts if part is not None}

        return Regions(**self._cached(f"{frame.stream}_{frame.stamp_ns}", run))

    def _cached(self, name, compute):
        path = self._folder / f"{name}.npz"
        if not path.exists():
            self._model = self._model or Pipeline().model
            np.savez_compressed(path, **compute(self._model))
        return dict(np.load(path))


def load(name, data, model):
    # The truth is in the source's pixels, so the trackers get the pictures unturned.
    config = Config(target_frame="map", image_up="top")
    if name in CROWDS:
        frames, truth = crowd(name, data, **CROWDS[name])
    elif name in MOT:
        frames, truth = _annotated_video(data / "mot" / "test.json", config, MOT[name])
        name = "mot"
    else:
        frames, truth = read_frames(data / "bags" / name, config), None
    prepare, pipeline = FramePreparer(config), Pipeline(config, model=model)
    frames = [prepare(replace(frame, stream=name)) for frame in frames]
    detections = [_shared(pipeline.detect(frame), config) for frame in frames]
    if truth is None:
        return Recording(frames, detections, *label_static_scene(frames, detections, config))
    return Recording(frames, detections, truth, [np.empty((0, 4))] * len(frames), "person")


def _annotated_video(path, config, part):
    images = read_annotations(path).images[part]
    photographs = (read_annotated(image, config.max_megapixels) for image in images)
    frames = list(map(in_video, photographs, images))
    return frames, [Tracked(list(image.track_ids.values()), image.boxes) for image in images]


def _shared(seen, config):
    """Fainter regions than these count only where depth confirms them, which ByteTrack cannot."""
    nodes = [node for node in seen.nodes if node.score >= config.threshold(node.unknown) / 2]
    return replace(seen, nodes=tuple(nodes))
