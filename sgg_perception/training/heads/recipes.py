"""From annotation files to a file of heads: what `sgg train proposals` and `pairs` do."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from sgg_perception import __version__
from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.io.annotations import read_annotations
from sgg_perception.models.backbone_weights import load_detr, load_dinov2
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.heads.head_files import load_heads, save_heads
from sgg_perception.models.heads.trained import LAYOUTS, Heads
from sgg_perception.models.hub import CHECKPOINTS, file_digest
from sgg_perception.models.runtime.prepare import prepare
from sgg_perception.models.runtime.targets import torch_target
from sgg_perception.models.runtime.threads import thread_limit, torch_threads
from sgg_perception.training.heads.fit_pairs import pair_examples, train_pairs
from sgg_perception.training.heads.fit_proposals import RATE, train_heads
from sgg_perception.training.heads.model_labels import with_model_labels
from sgg_perception.training.heads.open_vocabulary import find_by_name
from sgg_perception.training.heads.photos import Photo, load_photos
from sgg_perception.training.heads.view_cache import cache_views, check_room

_VIEWS_A_STEP = 8
_LATER_RATE = 1.3e-3  # for heads that go on from earlier ones, so that they forget less


def train_proposals_file(
    out: Path,
    data: Sequence[tuple[Path, float]],
    config: Config,
    *,
    label: Sequence[Path],
    start: Path | None,
    teacher: Path | None,
    steps: int,
    views: int,
    cache: Path | None,
    seed: int,
) -> None:
    layout, target = LAYOUTS[config.quality], torch_target(config)
    first, taught_by = (_earlier_heads(path) if path else None for path in (start, teacher))
    if first and tuple(first.layout.reads) != tuple(layout.reads):
        raise InputError(f"{start} is for another quality than {config.quality}")
    if strays := set(label) - {path for path, _ in data}:
        raise InputError(f"give {min(strays)} with --data as well as with --label")
    reads = {*layout.reads, *(taught_by.layout.reads if taught_by else ())}
    with_dinov2 = any(name.startswith("dinov2") for name in reads)
    with TemporaryDirectory() as scratch, torch_threads(config.threads or thread_limit()):
        folder = (cache or Path(scratch)) / _views_key(data, label, config, with_dinov2, seed)
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{n}.safetensors" for n in range(min(views, steps * _VIEWS_A_STEP))]
        if missing := sum(not path.exists() for path in paths):
            check_room(folder, missing, "give --cache a folder with more room, or lower --views")
            photos = [p for item in data for p in _photos(*item, item[0] in label, config)]
            others = [prepare(load_dinov2(config.dinov2_weights), target)] if with_dinov2 else []
            detr = prepare(load_detr(config.detector_weights), target)
            cache_views(photos, paths, seed, detr, *others)
        rate = _LATER_RATE if first else RATE
        tensors = train_heads(layout, paths, first, taught_by, steps, seed, target, rate)
    save_heads(out, layout, tensors)


def train_pairs_file(
    out: Path, annotations: Sequence[Path], config: Config, epochs: int, seed: int
) -> None:
    images = [image for path in annotations for image in read_annotations(path).images]
    bundle = Bundle(config)
    network = bundle.network()
    network.heads.pairs = None
    tensors = network.heads.state_dict()  # as they are before `prepare` rounds them
    layout = network.heads.layout._replace(
        predicates=len(bundle.predicates), relation_model=file_digest(bundle.relations_file)
    )
    with torch_threads(config.threads or thread_limit()):
        examples = pair_examples(prepare(network, torch_target(config)), images, config)
        pairs = train_pairs(examples, epochs, seed)
    save_heads(out, layout, tensors | pairs.state_dict(prefix="pairs."))


def _earlier_heads(path: Path) -> Heads:
    heads = load_heads(path)
    if not heads.layout.second_stage:
        raise InputError(f"{path} is from release 0.1, whose heads have another form")
    return heads


def _photos(path: Path, background_weight: float, label: bool, config: Config) -> list[Photo]:
    photos = load_photos(path, background_weight, config.max_megapixels)
    if not label:
        return photos
    found = find_by_name([photo.rgb for photo in photos], torch_target(config))
    return [with_model_labels(photo, own) for photo, own in zip(photos, found, strict=True)]


def _views_key(
    data: Sequence[tuple[Path, float]],
    label: Sequence[Path],
    config: Config,
    with_dinov2: bool,
    seed: int,
) -> str:
    """All that the cached views depend on, besides the photographs' pixels."""
    used = [one for name, one in CHECKPOINTS.items() if with_dinov2 or name != "dinov2"]
    backbones = [one.digest(getattr(config, one.setting)) for one in used]
    files = [(file_digest(path), weight, path in label) for path, weight in data]
    return hashlib.sha256(repr((__version__, files, backbones, seed)).encode()).hexdigest()[:16]
