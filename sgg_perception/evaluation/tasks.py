"""Runs the model as each task asks, and scores the result."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from sgg_perception.config import Config
from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.errors import ConfigError, InputError, SggError
from sgg_perception.evaluation.aliases import Aliases
from sgg_perception.evaluation.given_boxes import predcls_graphs, sgcls_graph
from sgg_perception.evaluation.identity import in_video
from sgg_perception.evaluation.pairing import ImageIndex
from sgg_perception.evaluation.results import Task, evaluate
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotations import Annotations
from sgg_perception.models.relations.predictor import load_relation_model
from sgg_perception.pipeline import Pipeline
from sgg_perception.world_state import WorldState


def evaluate_model(
    annotations: Annotations,
    frames: Iterable[Frame | InputError],
    config: Config,
    task: Task,
    aliases: Aliases,
) -> dict[str, dict[str, Any]]:
    """The results of `evaluate` by name: `candidates` and `published`, or `given boxes`.

    PredCls reads no frames. An unreadable frame is an error: a score without it would mislead.
    """

    def score(graphs: Iterable[SceneGraph], known: Iterable[str]) -> dict[str, Any]:
        return evaluate(graphs, annotations, tuple(known), task=task, aliases=aliases)

    if (
        task in ("predcls", "sgcls")
        and config.model != "detr"
        and not config.model.startswith("hf:")
    ):
        raise ConfigError(
            f"{task} gives true boxes to the package's own relation model, which {config.model} "
            "does not use. Score that model's own output for the task with --predictions"
        )
    geometry = config.only(GeometrySettings)
    if task == "predcls":
        # It opens no file, so file names may be missing or repeated: numbers tell images apart.
        numbered = (replace(image, stamp_ns=n) for n, image in enumerate(annotations.images))
        annotations = replace(annotations, images=tuple(numbered))
        relations = load_relation_model(config.relation_model, annotations.classes)
        return {
            "given boxes": score(
                predcls_graphs(annotations, relations, geometry), annotations.classes
            )
        }

    masks = config.masks or any(image.masks for image in annotations.images)
    readable = _readable(frames)
    pipeline = _fresh_pipeline(config.updated({"masks": masks}))
    index = ImageIndex(annotations.images)
    classes = pipeline.model.classes
    if task == "sgcls":
        relations = load_relation_model(config.relation_model, classes)
        graphs = [
            sgcls_graph(
                annotations.images[place], pipeline.model(frame), classes, relations, geometry
            )
            for frame in readable
            if (place := index.find(frame)) is not None
        ]
        return {"given boxes": score(graphs, classes)}

    candidates, published = [], []
    has_tracks = any(image.track_ids for image in annotations.images)
    for frame in readable:
        if (place := index.find(frame)) is not None:
            if has_tracks and frame.stream is None:
                frame = in_video(frame, annotations.images[place])
            graph, uncut = pipeline.with_candidates(frame)
        else:
            if frame.stream is not None:
                if not index.fits_recordings:
                    raise InputError(
                        f"{frame.source}: to match it, annotations need `stamp_ns`, or for a video "
                        "names such as frame_000000.png"
                    )
                pipeline(frame)  # Tracking needs the frames between the annotated ones.
            graph = uncut = SceneGraph(
                frame.width, frame.height, stamp_ns=frame.stamp_ns, source=frame.source
            )
        published.append(graph)
        candidates.append(uncut)
    known = (*classes, *pipeline.scene.taught.current_names())
    return {"candidates": score(candidates, known), "published": score(published, known)}


def build_world(
    frames: Iterable[Frame | InputError], config: Config
) -> tuple[WorldState, tuple[str, ...]]:
    """The world of a recording, and the classes that its objects could have been given."""
    readable = _readable(frames)
    pipeline = _fresh_pipeline(config)
    for frame in readable:
        pipeline(frame)
        if problem := pipeline.scene.world.problem:
            raise SggError(problem)
    if not pipeline.world.contents.updates:
        raise InputError(
            f"there is no world to score: no frame has depth and a pose in {config.target_frame}"
        )
    return pipeline.world.state(), (*pipeline.model.classes, *pipeline.scene.taught.current_names())


def _fresh_pipeline(config: Config) -> Pipeline:
    """What the user once taught must not change a score, unless the settings name its file.

    Nor may a score change the robot's world, whose file its parameters may name.
    """
    with TemporaryDirectory() as empty:
        taught_file = config.taught_file or f"{empty}/taught.json"
        return Pipeline(config.updated({"taught_file": taught_file, "world_file": ""}))


def _readable(frames: Iterable[Frame | InputError]) -> Iterator[Frame]:
    """It reads the first at once, so that a wrong input fails before any model loads."""

    def checked(frame: Frame | InputError) -> Frame:
        if isinstance(frame, InputError):
            raise frame
        return frame

    def with_bar() -> Iterator[Frame]:
        yield from tqdm(chain(first, rest), unit=" frames", disable=None, leave=False)

    rest = map(checked, frames)
    first = list(islice(rest, 1))
    return with_bar()
