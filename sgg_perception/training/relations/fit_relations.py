"""Fits the co-occurrence prior, and trains the relation network on top of it."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from sgg_perception.errors import InputError, ModelError
from sgg_perception.graph import UNKNOWN
from sgg_perception.io.annotations import read_annotations
from sgg_perception.models.relations.graph_network import RelationNetwork
from sgg_perception.models.relations.predictor import SHIPPED_RELATIONS, RelationWeights
from sgg_perception.spelling import snake_case
from sgg_perception.training.relations import simulated_rooms, vocabulary
from sgg_perception.training.relations.batches import (
    Augmentation,
    Example,
    Translate,
    count_pairs,
    read_triplet_counts,
    to_example,
)

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WIDTH = 96
_FOLDS = 5
_BATCH = 24
_LEAST_UPDATES = 400
_RARE = 5.0
"""Added to each predicate's count, so that balancing does not blow up those seen once."""
_COUNTED_WEIGHT = 0.05
"""What a triplet from a table of counts is worth beside an annotated one."""


@dataclass(frozen=True, slots=True)
class Recipe:
    robot: bool = False
    """Speak the robot's vocabulary and add simulated rooms, in place of the files' own words."""
    steps: int | None = 3
    """Rounds of message passing. 0 is an MLP, and None the co-occurrence prior alone."""
    epochs: int = 16
    balance: float = 0.0
    """From 0 to 1: how far rare predicates are favoured, trading recall for mean recall."""
    seed: int = 0
    rooms: int = 8000
    """How many simulated scenes `robot` adds."""


def train_relations(
    annotation_files: Sequence[Path], recipe: Recipe, triplet_counts: Path | None = None
) -> RelationWeights:
    """Learn from boxes, classes and relations. The images themselves are not needed."""
    rng = np.random.default_rng(recipe.seed)
    files = [read_annotations(path) for path in annotation_files]
    images = [image for file in files for image in file.images if image.relations]
    if not images:
        raise InputError(f"{', '.join(map(str, annotation_files))}: there are no rel_annotations")
    counted = read_triplet_counts(triplet_counts) if triplet_counts else []
    labels = [label for file in files for label in file.classes]
    labels += [label for subject, _, target, _ in counted for label in (subject, target)]

    translate: Translate
    if recipe.robot:
        predicates: tuple[str, ...] = vocabulary.PREDICATES
        translate = vocabulary.robot_relations
        images += [simulated_rooms.simulate_room(rng) for _ in range(recipe.rooms)]
        labels += simulated_rooms.CLASSES
    else:
        words = {snake_case(word) for image in images for _, word, _ in image.relations}
        predicates = tuple(sorted(words))
        translate = partial(vocabulary.as_written, words)

    names, embeddings = _embed({snake_case(label) for label in labels} - {UNKNOWN})
    rows = {name: row for row, name in enumerate(names)}
    # Data sets of interactions draw a person again for each one; a detector finds them once.
    merge_iou = 0.7 if recipe.robot else 1.0
    examples = [to_example(image, rows, predicates, translate, merge_iou) for image in images]
    examples = [example for example in examples if example.targets[..., :-1].any()]
    if not examples:
        raise InputError("none of the relations joins two different boxes")
    counts = count_pairs(examples, len(names), len(predicates))

    extra = torch.zeros_like(counts).numpy()
    for subject, word, target, count in counted:
        if UNKNOWN not in (subject, target):
            for name, reverse in translate(subject, word, target):
                a, b = (rows[target], rows[subject]) if reverse else (rows[subject], rows[target])
                extra[a, b, predicates.index(name)] += _COUNTED_WEIGHT * count
    # Such a table lists no unrelated pairs, so they are added at the annotations' rate.
    extra[..., -1] = extra.sum(-1) * float(counts[..., -1].sum() / counts[..., :-1].sum().clip(1))
    weights = RelationWeights(names, predicates, embeddings, counts + torch.from_numpy(extra))
    if recipe.steps is None:
        return weights
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(recipe.seed)
        network = RelationNetwork(embeddings.shape[1] + 1, len(predicates), _WIDTH, recipe.steps)
        _fit(network, weights, examples, recipe, rng)
    return balanced(replace(weights, network=network.eval()), recipe.balance)


def balanced(weights: RelationWeights, amount: float) -> RelationWeights:
    """Divide each predicate's odds by its frequency to the power `amount` (logit adjustment)."""
    network = deepcopy(weights.network)
    if network is not None:
        frequency = weights.counts[..., :-1].sum((0, 1)) + _RARE
        boost = frequency**-amount
        network.output.bias.data[:-1] += (boost * frequency.sum() / (boost @ frequency)).log()
    return replace(weights, network=network)


def _fit(
    network: RelationNetwork,
    weights: RelationWeights,
    examples: list[Example],
    recipe: Recipe,
    rng: np.random.Generator,
) -> None:
    used = np.unique(np.concatenate([example.classes for example in examples]))
    rows = torch.from_numpy(used[used >= 0])
    places = torch.full((len(weights.names) + 1,), len(rows))
    places[rows] = torch.arange(len(rows))
    names = weights.name_inputs(rows)

    # Each image meets a prior that was counted without it, as new images will.
    order = rng.permutation(len(examples))
    folds = [[examples[index] for index in order[start::_FOLDS]] for start in range(_FOLDS)]
    priors = []
    for fold in folds:
        own = count_pairs(fold, len(weights.names), len(weights.predicates))
        priors.append(replace(weights, counts=(weights.counts - own).clamp(min=0)).prior(rows))

    people = [row for row, name in enumerate(weights.names) if name in vocabulary.PEOPLE]
    mirrored = _mirrored(weights.predicates)
    augmentation = Augmentation(people, mirrored)
    updates = sum(-(-len(fold) // _BATCH) for fold in folds)
    epochs = max(recipe.epochs, -(-_LEAST_UPDATES // updates))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 4e-3, total_steps=epochs * updates, pct_start=0.1
    )
    for _ in trange(epochs, desc="Training", unit="epoch", disable=None):
        for fold, prior in zip(folds, priors, strict=True):
            for batch in augmentation.batches(fold, _BATCH, rng):
                classes = places[batch.classes]
                pair_prior = prior[classes[:, :, None], classes[:, None, :]]
                logits = network(
                    batch.boxes, batch.size, names[classes], pair_prior, batch.objectness
                )
                loss = -(logits.log_softmax(-1) * batch.targets).sum() / _BATCH
                optimiser.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 20.0)
                optimiser.step()
                schedule.step()


def _mirrored(predicates: Sequence[str]) -> list[int] | None:
    """Each label's index in a mirror, or None if a left or right predicate lacks its opposite."""
    swap = {"left": "right", "right": "left"}
    twins = ["_".join(swap.get(word, word) for word in name.split("_")) for name in predicates]
    if set(twins) != set(predicates):
        return None
    return [*map(predicates.index, twins), len(predicates)]


def _embed(wanted: set[str]) -> tuple[tuple[str, ...], Tensor]:
    """The shipped model's names and the `wanted` ones. Only new names need the text encoder."""
    known: dict[str, Tensor] = {}
    if SHIPPED_RELATIONS.exists():
        shipped = RelationWeights.load(SHIPPED_RELATIONS)
        known = dict(zip(shipped.names, shipped.embeddings, strict=True))
    if new := sorted(wanted - set(known)):
        known |= zip(new, _encode(new), strict=True)
    names = tuple(sorted(known))
    return names, torch.stack([known[name] for name in names])


def _encode(names: Sequence[str]) -> Tensor:
    try:
        from transformers import AutoModel, AutoTokenizer

        tokenizer, encoder = (
            AutoTokenizer.from_pretrained(ENCODER),
            AutoModel.from_pretrained(ENCODER),
        )
    except (ImportError, OSError) as error:
        raise ModelError(
            f"new class names such as {names[0]!r} need the text encoder {ENCODER}: run "
            f"`pip install transformers`, and be online once ({error})"
        ) from error
    texts = [name.replace("_", " ") for name in names]
    tokens = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
    with torch.no_grad():
        states = encoder(**tokens).last_hidden_state * tokens["attention_mask"][..., None]
    # Rounded as the file stores them, so that training sees what the robot will.
    return torch.nn.functional.normalize(states.sum(1)).half().float()
