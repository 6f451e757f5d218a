"""From labelled pictures to a file of classes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from tqdm import tqdm

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.io.inputs import read_annotated
from sgg_perception.models.backbones.detr import Queries
from sgg_perception.models.bare_backbones import BareBackbones
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.heads.descriptors import DESCRIBED_MAP
from sgg_perception.models.heads.user_classes import About, Candidates, UserClasses
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.prepare import prepare
from sgg_perception.models.runtime.targets import Target, torch_target
from sgg_perception.models.runtime.threads import thread_limit, torch_threads
from sgg_perception.teaching.label_rules import Spellings
from sgg_perception.training.classes import held_out
from sgg_perception.training.classes.class_views import ClassViews
from sgg_perception.training.classes.fit_names import fit_calibration, fit_classifier, named_regions
from sgg_perception.training.classes.labelled_photos import labelled_photo
from sgg_perception.training.heads.fit_proposals import train_heads
from sgg_perception.training.heads.labels import OTHER_OBJECT
from sgg_perception.training.heads.view_cache import (
    check_room,
    load_example,
    save_example,
    stacked_map,
    stacked_queries,
)

MOST_CLASSES = OTHER_OBJECT.name
"""In training, a user's classes take the places of COCO's among the heads' names."""
_VIEWS_A_STEP = 3


def train_classes_file(
    out: Path,
    images: Sequence[AnnotatedImage],
    held: Sequence[AnnotatedImage],
    config: Config,
    steps: int,
    seed: int,
) -> str:
    """Returns the scores on the `held` pictures. Without any, it holds some out of `images`."""
    rng, spelt = np.random.default_rng(seed), Spellings(DEFAULT_CLASSES)
    images, held = (
        [replace(one, labels=tuple(map(spelt, one.labels))) for one in own]
        for own in (images, held)
    )
    if not held:
        images, held = held_out.split(images, rng)
    views = steps * _VIEWS_A_STEP
    images, held = _some(images, views, rng), _some(held, held_out.MOST_HELD_OUT, rng)
    counts = held_out.objects_in(images)
    classes = sorted(counts)
    if not 1 <= len(classes) <= MOST_CLASSES:
        raise InputError(f"it trains 1 to {MOST_CLASSES} classes, and {len(classes)} have boxes")
    config = config.updated({"quality": "best", "classes_file": ""})
    bundle = Bundle(config)
    if DESCRIBED_MAP not in bundle.heads.layout.reads:
        raise InputError("proposal_weights must be heads of quality best, or empty")
    for image in held:  # A missing picture is reported now, and not after the training.
        read_annotated(image, config.max_megapixels)

    target = torch_target(config)
    with TemporaryDirectory() as scratch, torch_threads(config.threads or thread_limit()):
        check_room(Path(scratch), views, "set TMPDIR to a folder with more room, or lower --steps")
        paths = [Path(scratch, f"{number}.safetensors") for number in range(views)]
        drawn = ClassViews([labelled_photo(one, classes, config.max_megapixels) for one in images])
        backbones = BareBackbones(config)
        for path in tqdm(paths, "Reading features", disable=None):
            view = drawn.draw(rng)
            save_example(path, view, *backbones(view.rgb))
        model = _trained_heads(bundle, classes, paths, steps, seed, target)
        _fit_names(model, paths, config.max_regions, target)
        found = [
            _candidates(model, backbones, image, config, target)
            for image in tqdm(held, "Scoring", disable=None)
        ]
        graphs = _calibrated(model, found, held, config.known_threshold)
    model.save(out)
    table = held_out.score_table(graphs, held, counts)
    if not held_out.objects_in(held):
        return table
    return f"{table}\n{held_out.what_is_published(graphs, held, config.known_threshold)}"


def _some(
    images: Sequence[AnnotatedImage], count: int, rng: np.random.Generator
) -> list[AnnotatedImage]:
    """Those with the rarest classes go first."""
    totals = held_out.objects_in(images)
    commonness = [min((totals[n] for n in one.labels), default=totals.total()) for one in images]
    order = np.argsort(commonness * rng.random(len(images)))
    return [images[index] for index in sorted(order[:count])]


def _trained_heads(
    bundle: Bundle, classes: list[str], paths: list[Path], steps: int, seed: int, target: Target
) -> UserClasses:
    layout = bundle.heads.layout._replace(predicates=0, relation_model="")
    tensors = train_heads(layout, paths, bundle.heads, None, steps, seed, target)
    tensors["second_stage.examples"].zero_()  # or its names would be taken for COCO's
    model = UserClasses(About(classes, layout, bundle.digests))
    model.heads.load_state_dict(tensors)
    return prepare(model.eval().requires_grad_(False), target)


def _fit_names(model: UserClasses, paths: Sequence[Path], regions: int, target: Target) -> None:
    lessons = []
    for path in tqdm(paths, "Learning names", disable=None):
        view = {name: tensor.to(target.device) for name, tensor in load_example(path).items()}
        maps = {name: stacked_map([view], name, target.dtype) for name in model.about.layout.reads}
        found = model(view["rgb"][None].permute(0, 3, 1, 2), maps, stacked_queries([view]), regions)
        lessons.append(named_regions(found, view, len(model.about.classes)))
    descriptors, names = map(torch.cat, zip(*lessons, strict=True))
    if not len(names):
        raise InputError("none of the labelled objects was found: they may be too small")
    fit_classifier(model.namer, descriptors, names)


def _candidates(
    model: UserClasses,
    backbones: BareBackbones,
    image: AnnotatedImage,
    config: Config,
    target: Target,
) -> Candidates:
    pixels = network_input(read_annotated(image, config.max_megapixels).rgb, config.image_size, CPU)
    maps, queries = backbones(pixels[0].permute(1, 2, 0).numpy())
    maps = {name: grid.to(target.device, target.dtype) for name, grid in maps.items()}
    queries = Queries(*(part.to(target.device) for part in queries))
    found = model(pixels.to(target.device), maps, queries, config.max_regions)
    boxes = found.boxes * found.boxes.new_tensor([image.width, image.height] * 2)
    surest = found.objectness[0].argsort(descending=True)
    return Candidates(*(part[0, surest] for part in found._replace(boxes=boxes)))


def _calibrated(
    model: UserClasses, found: Sequence[Candidates], images: Sequence[AnnotatedImage], cut: float
) -> list[SceneGraph]:
    """Calibrates `model` on these pictures, and gives what it then finds in each."""
    classes, linear = np.array(model.about.classes, object), model.namer.calibration
    terms, right = [linear.weight.new_zeros(0, 2)], [np.zeros(0, bool)]
    for own, image in zip(found, images, strict=True):
        names, odds = model.namer.terms(own)
        is_right, counts = held_out.judged(own.boxes.cpu().numpy(), classes[names.tolist()], image)
        terms.append(odds[counts])
        right.append(is_right[counts])
    flags = torch.from_numpy(np.concatenate(right)).to(linear.weight.device)
    fit_calibration(model.namer, torch.cat(terms), flags, held_out.objects_in(images).total(), cut)
    graphs = []
    for own, image in zip(found, images, strict=True):
        names, scores = (part.tolist() for part in model.namer(own))
        rows = zip(classes[names], scores, map(tuple, own.boxes.tolist()), strict=True)
        nodes = tuple(Node(number, *row) for number, row in enumerate(rows))
        graphs.append(SceneGraph(image.width, image.height, nodes))
    return graphs
