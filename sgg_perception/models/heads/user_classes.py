"""A user's own classes: a second set of heads, and the file that `sgg train classes` writes.

They read nothing but the backbones. So the shipped heads keep all that they know, and the file
outlives them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from pydantic import TypeAdapter, ValidationError
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.boxes import SAME_OBJECT_IOU, iou
from sgg_perception.errors import ModelError, in_one_line, validation_text
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.models.backbones.detr import Queries
from sgg_perception.models.backbones.feature_maps import Maps
from sgg_perception.models.heads.descriptors import DESCRIBED_MAP, WIDTH, Describer
from sgg_perception.models.heads.proposals import Layout
from sgg_perception.models.heads.region_selection import NO_CLASS_LOGIT, Selection, take
from sgg_perception.models.heads.trained import Appearances, Heads
from sgg_perception.models.weights import load_trained, save_trained

_KIND = "classes"
_LIKELY = 0.3


class About(NamedTuple):
    classes: Sequence[str]
    layout: Layout
    backbones: Mapping[str, str]
    """The digest of each backbone's weights."""


class Candidates(NamedTuple):
    """A batch's regions before they are named."""

    boxes: Tensor
    masks: Tensor
    objectness: Tensor
    descriptors: Tensor


class UserClasses(nn.Module):
    columns: Tensor

    def __init__(self, about: About) -> None:
        super().__init__()
        self.about = about
        self.classes = tuple(dict.fromkeys([*DEFAULT_CLASSES, *about.classes]))
        """The shipped ones, and then those of the user's that are new."""
        columns = torch.tensor(list(map(self.classes.index, about.classes)))
        self.register_buffer("columns", columns, persistent=False)
        self.heads, self.describer = Heads(about.layout), Describer()
        self.namer = Namer(len(about.classes))

    def forward(self, images: Tensor, maps: Maps, queries: Queries, count: int) -> Candidates:
        # What DETR calls a thing must not decide whether it is one of the user's.
        nameless = queries._replace(class_probs=torch.zeros_like(queries.class_probs))
        chosen, seen = self.heads.find(images, maps, nameless, count)
        assert seen is not None
        descriptors = self.describer(maps[DESCRIBED_MAP], chosen.boxes, seen.masks)
        return Candidates(chosen.boxes, seen.masks, chosen.objectness, descriptors)

    def merged(
        self, own: Candidates, shipped: Selection, seen: Appearances
    ) -> tuple[Selection, Appearances]:
        """The best of its `own` and the `shipped` heads' regions, named from `classes`."""
        names, confidence = self.namer(own)
        columns = torch.arange(len(self.classes), device=names.device)
        class_probs = (self.columns[names][..., None] == columns) * confidence[..., None]
        overlap = iou(shipped.boxes, own.boxes)
        is_named = ((overlap > SAME_OBJECT_IOU) & (confidence > _LIKELY)[:, None]).any(-1)
        worth = torch.maximum(shipped.objectness * ~is_named, shipped.class_probs.amax(-1) ** 2)
        # Objectness is high for far more regions than a calibrated confidence is.
        chosen = torch.cat([worth, confidence.sqrt()], 1).topk(int(worth.shape[1])).indices

        def best(first: Tensor, second: Tensor) -> Tensor:
            return take(torch.cat([first, second], 1), chosen)

        added = 0, len(self.classes) - len(DEFAULT_CLASSES)
        logits = functional.pad(shipped.class_logits, added, value=NO_CLASS_LOGIT)
        selection = Selection(
            best(shipped.boxes, own.boxes),
            best(functional.pad(shipped.class_probs, added), class_probs),
            best(logits, class_probs.logit(1e-4)),
            torch.cat([shipped.objectness, confidence], 1).gather(1, chosen),
            torch.cat([shipped.groups, torch.zeros_like(shipped.groups)], 1).gather(1, chosen),
        )
        # The pair head knows only the shipped heads' embeddings, so each borrows the nearest.
        embeddings = best(seen.embeddings, take(seen.embeddings, overlap.argmax(1)))
        masks = best(seen.masks.flatten(2), own.masks.flatten(2)).view_as(seen.masks)
        return selection, Appearances(embeddings, masks, seen.context)

    def save(self, path: Path) -> None:
        tensors = {name: tensor.half().cpu() for name, tensor in self.state_dict().items()}
        about = TypeAdapter(About).dump_json(self.about).decode()
        save_trained(path, _KIND, tensors, about)

    @classmethod
    def load(cls, path: Path) -> "UserClasses":
        tensors, about = load_trained(path, _KIND)
        try:
            loaded = cls(TypeAdapter(About).validate_json(about))
            loaded.load_state_dict(tensors)
        except ValidationError as error:
            raise ModelError(f"{path} is damaged: {validation_text(error)}") from error
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"{path} is damaged: {in_one_line(error)}") from error
        return loaded.eval().requires_grad_(False)


class Namer(nn.Module):
    """Each region's likeliest class, and the confidence that it is a whole object of that class."""

    stays_float32 = True

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(WIDTH, classes + 1)  # the last is any other thing
        self.calibration = nn.Linear(2, 1)

    def terms(self, found: Candidates) -> tuple[Tensor, Tensor]:
        """The classes (..., n), and the two log odds (..., n, 2) that the calibration weighs."""
        probs, classes = self.classifier(found.descriptors).softmax(-1)[..., :-1].max(-1)
        return classes, torch.stack([found.objectness, probs], -1).logit(1e-3)

    def forward(self, found: Candidates) -> tuple[Tensor, Tensor]:
        classes, terms = self.terms(found)
        return classes, self.calibration(terms)[..., 0].sigmoid() * (found.objectness > 0)
