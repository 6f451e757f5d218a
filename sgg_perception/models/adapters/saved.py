"""Replays the saved outputs of an outside scene-graph model, such as Motifs or VCTree."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import InputError, ModelError, validation_text
from sgg_perception.frame import Frame
from sgg_perception.models.protocol import Regions
from sgg_perception.spelling import path_endings, snake_case

FORMAT_VERSION = 1
_ROUNDING = 0.01
"""How far probabilities may sum past 1, as they do when saved in half precision."""


class _Manifest(BaseModel):
    version: int
    classes: list[str] = Field(min_length=1)
    predicates: list[str] = Field(min_length=1)


class SavedModel:
    """Reads `model.json` and an .npz file an image; docs/relation-model.md has the format."""

    reads_pixels = False
    """Its boxes are those of the whole source image, so a pipeline neither turns nor tiles it."""

    def __init__(self, folder: Path | str, settings: ModelSettings) -> None:
        self._folder, self._max_regions = Path(folder).expanduser(), settings.max_regions
        manifest = _read_manifest(self._folder / "model.json")
        self._all_classes, self._all_predicates = manifest.classes, manifest.predicates
        self._class_columns = _foreground(manifest.classes)
        self._predicate_columns = _foreground(manifest.predicates)
        self.classes = tuple(manifest.classes[column] for column in self._class_columns)
        self.predicates = tuple(snake_case(manifest.predicates[c]) for c in self._predicate_columns)
        self._files = {
            path.relative_to(self._folder).with_suffix("").parts: path
            for path in self._folder.rglob("*.npz")
        }
        if not self._files:
            raise ModelError(f"{self._folder} holds no .npz files")

    def __call__(self, frame: Frame) -> Regions:
        path = self._file_of(frame)
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return self._regions(arrays, frame)
        except (OSError, EOFError, ValueError, TypeError, BadZipFile, ZlibError) as error:
            raise InputError(f"{path}: {error}") from error

    def _file_of(self, frame: Frame) -> Path:
        """A photograph's file has its name; that of a frame from a recording, its stamp."""
        keys: list[tuple[str, ...]] = []
        if frame.stream is None and frame.source:
            source = Path(frame.source).absolute()
            keys = [*path_endings(source), *path_endings(source.with_suffix(""))]
            keys.sort(key=len, reverse=True)
        if frame.stamp_ns or not keys:  # Photographs that were packed into a bag have stamps.
            keys.append((str(frame.stamp_ns),))
        for key in keys:
            if key in self._files:
                return self._files[key]
        raise InputError(f"{self._folder} has no saved output {keys[-1][0]}.npz")

    def _regions(self, arrays: Any, frame: Frame) -> Regions:
        boxes = _array(arrays, "boxes", None, 4)
        count, classes, predicates = len(boxes), len(self._all_classes), len(self._all_predicates)
        if (boxes[:, 2:] < boxes[:, :2]).any():
            raise ValueError("`boxes` must be x0, y0, x1, y1, and one has a negative size")
        if "image_size" in arrays:
            if ((size := _array(arrays, "image_size", 2)) <= 0).any():
                raise ValueError("`image_size` must be a positive width and height")
            boxes = boxes * np.tile([frame.width, frame.height] / size, 2).astype(np.float32)
        class_probs = _probabilities(arrays, "class_probs", count, classes)[:, self._class_columns]
        if "pairs" in arrays:
            pairs = _array(arrays, "pairs", None, 2).astype(int)
            if ((pairs < 0) | (pairs >= count)).any():
                raise ValueError(f"`pairs` must hold indices of the {count} boxes, from 0")
            relations = np.zeros((count, count, predicates), np.float32)
            relations[tuple(pairs.T)] = _probabilities(
                arrays, "predicate_probs", len(pairs), predicates
            )
        else:
            relations = _probabilities(arrays, "predicate_probs", count, count, predicates)

        objectness = logits = None
        if "objectness" in arrays:
            objectness = _array(arrays, "objectness", count).clip(0, 1)
        strength = class_probs.sum(1) if objectness is None else objectness
        kept = np.sort(np.argsort(-strength, kind="stable")[: self._max_regions])
        if "class_logits" in arrays:
            logits = _array(arrays, "class_logits", count, classes)[kept][:, self._class_columns]
        return Regions(
            boxes[kept],
            class_probs[kept],
            relations[kept[:, None], kept][..., self._predicate_columns],
            None if objectness is None else objectness[kept],
            logits,
        )


def _read_manifest(path: Path) -> _Manifest:
    try:
        manifest = _Manifest.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        raise ModelError(f"{path}: {validation_text(error)}") from error
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot read {path}: {error}") from error
    if manifest.version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has format version {manifest.version}; this release reads {FORMAT_VERSION}"
        )
    return manifest


def _foreground(names: Sequence[str]) -> list[int]:
    return [column for column, name in enumerate(names) if name != "__background__"]


def _array(arrays: Any, name: str, *shape: int | None) -> NDArray[np.float32]:
    if name not in arrays:
        raise ValueError(f"it has no array `{name}`")
    values = np.asarray(arrays[name], np.float32)
    if values.size == 0 and not all(shape):
        return values.reshape([size or 0 for size in shape])
    wanted = tuple(len(np.atleast_1d(values)) if size is None else size for size in shape)
    if values.shape != wanted:
        raise ValueError(f"`{name}` has the shape {values.shape}, not {wanted}")
    if not np.isfinite(values).all():
        raise ValueError(f"`{name}` holds NaN or infinity")
    return values


def _probabilities(arrays: Any, name: str, *shape: int) -> NDArray[np.float32]:
    values = _array(arrays, name, *shape)
    totals = values.sum(-1, keepdims=True)
    if (values < 0).any() or (totals > 1 + _ROUNDING).any():
        raise ValueError(f"`{name}` must hold probabilities that sum to at most 1, not logits")
    probabilities: NDArray[np.float32] = values / totals.clip(min=1)
    return probabilities
