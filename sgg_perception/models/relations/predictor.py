"""The relation model: a class co-occurrence prior, and the network that corrects it."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from sgg_perception.errors import ModelError
from sgg_perception.models.relations.graph_network import RelationNetwork
from sgg_perception.models.weights import SHIPPED, load_trained, save_trained
from sgg_perception.spelling import snake_case

SHIPPED_RELATIONS = SHIPPED / "relations.safetensors"

_LIKENESS_SCALE = 0.12
"""A class lends 1/e of its counts to one whose name's cosine is this far below 1."""
_BORROWED_PAIRS = 12.0
"""How many observed pairs the counts borrowed from like classes are worth."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class RelationWeights:
    """What training produces. It serves any detector, whose classes are matched by name."""

    names: tuple[str, ...]
    predicates: tuple[str, ...]
    embeddings: Tensor
    """V x D: a unit vector for each name."""
    counts: Tensor
    """V x V x (P + 1): subject, object, predicate. The last counts pairs without a relation."""
    network: RelationNetwork | None = None
    """None for the co-occurrence baseline."""

    def prior(self, rows: Tensor) -> Tensor:
        """Predicate probabilities for each pair of the names in `rows`, then of "unknown".

        A rare pair borrows from pairs with like names; "unknown" borrows from all alike.
        """
        likeness = ((self.embeddings[rows] @ self.embeddings.T - 1) / _LIKENESS_SCALE).exp()
        likeness = nn.functional.pad(likeness, (0, 0, 0, 1), value=1.0)
        borrowed = torch.einsum("as,sop,bo->abp", likeness, self.counts, likeness) + 1e-12
        counts = borrowed * (_BORROWED_PAIRS / borrowed.sum(-1, keepdim=True))
        counts[:-1, :-1] += self.counts[rows][:, rows]
        return counts / counts.sum(-1, keepdim=True)

    def name_inputs(self, rows: Tensor) -> Tensor:
        """The network's input for each name in `rows`, then for "unknown"."""
        known = nn.functional.pad(self.embeddings[rows] * 4, (0, 1))
        unknown = torch.zeros(1, known.shape[1])
        unknown[0, -1] = 2
        return torch.cat([known, unknown])

    def save(self, path: Path) -> None:
        sparse = self.counts.to_sparse()
        tensors = {
            "embeddings": self.embeddings.half(),
            "triplets": sparse.indices().short(),
            "counts": sparse.values(),
        }
        about: dict[str, object] = {"names": self.names, "predicates": self.predicates}
        if self.network is not None:
            tensors |= {f"network.{k}": v for k, v in self.network.state_dict().items()}
            about |= {"width": self.network.width, "steps": self.network.steps}
        tensors["about"] = torch.tensor(list(json.dumps(about).encode()), dtype=torch.uint8)
        save_trained(path, "relations", tensors)

    @classmethod
    def load(cls, path: Path) -> RelationWeights:
        tensors, _ = load_trained(path, "relations")
        try:
            about = json.loads(tensors.pop("about").byte().numpy().tobytes())
            names, predicates = tuple(about["names"]), tuple(about["predicates"])
            embeddings = tensors.pop("embeddings")
            counts = torch.zeros(len(names), len(names), len(predicates) + 1)
            counts[tuple(tensors.pop("triplets").long())] = tensors.pop("counts")
            network = None
            if "steps" in about:
                shape = embeddings.shape[1] + 1, len(predicates), about["width"], about["steps"]
                network = RelationNetwork(*shape)
                network.load_state_dict({k.removeprefix("network."): v for k, v in tensors.items()})
        except (ValueError, LookupError, RuntimeError) as error:
            raise ModelError(f"the relation model {path} is damaged: {error}") from error
        return cls(names, predicates, embeddings, counts, network)


class RelationModel(nn.Module):
    """Trained weights, bound to one detector's classes. Shapes are static, for CUDA graphs."""

    stays_float32 = True
    merge: Tensor
    names: Tensor
    prior: Tensor

    def __init__(self, weights: RelationWeights, classes: Sequence[str]) -> None:
        super().__init__()
        self.predicates = weights.predicates
        self.network = weights.network
        index = {name: row for row, name in enumerate(weights.names)}
        found = [_find(name, index) for name in classes]
        if strange := [name for name, row in zip(classes, found, strict=True) if row is None]:
            _log.info("Relations of these classes follow from layout alone: %s", ", ".join(strange))
        used = sorted({row for row in found if row is not None})
        columns = [len(used) if row is None else used.index(row) for row in (*found, None)]
        rows = torch.tensor(used, dtype=torch.long)
        self.register_buffer("merge", torch.eye(len(used) + 1)[columns])
        self.register_buffer("names", weights.name_inputs(rows))
        self.register_buffer("prior", weights.prior(rows).flatten(1).contiguous())
        self.eval().requires_grad_(False)

    def forward(
        self, boxes: Tensor, image_size: Tensor, class_probs: Tensor, objectness: Tensor
    ) -> Tensor:
        """Probabilities (B, n, n, P) by subject, then object. What is left of 1 is "no relation".

        `boxes` (B, n, 4) are in the pixels of `image_size` (width, height). What `objectness`
        (B, n) has beyond the sum of `class_probs` (B, n, C) is the weight of "unknown". The result
        holds given that both ends are objects.
        """
        unknown = (objectness[..., None] - class_probs.sum(-1, keepdim=True)).clamp(min=1e-6)
        mixture = torch.cat([class_probs, unknown], -1) @ self.merge
        objectness = mixture.sum(-1)
        mixture = mixture / objectness[..., None]
        by_subject = (mixture @ self.prior).unflatten(-1, (self.merge.shape[1], -1))
        probs = mixture[:, None] @ by_subject
        if self.network is not None:
            size = image_size.reshape(-1, 2).to(boxes.dtype)
            logits = self.network(boxes, size, mixture @ self.names, probs, objectness)
            probs = logits.softmax(-1)
        return stated_predicates(probs)


def stated_predicates(probs: Tensor) -> Tensor:
    """(B, n, n, P + 1) less the last, "no relation", and with 0 from a region to itself."""
    apart = 1 - torch.eye(probs.shape[1], device=probs.device)
    return probs[..., :-1] * apart[..., None]


def load_relation_model(path: str, classes: Sequence[str]) -> RelationModel:
    """The model in `path`, or the shipped one if that is empty, for a detector of `classes`."""
    weights = RelationWeights.load(Path(path).expanduser() if path else SHIPPED_RELATIONS)
    return RelationModel(weights, classes)


def _find(name: str, index: Mapping[str, int]) -> int | None:
    """A stored name's row: the name itself, or its last words ("coffee cup" is a cup)."""
    words = snake_case(name).split("_")
    endings = ("_".join(words[start:]) for start in range(len(words)))
    forms = (form for ending in endings for form in (ending, ending.removesuffix("s")))
    return next((index[form] for form in forms if form in index), None)
