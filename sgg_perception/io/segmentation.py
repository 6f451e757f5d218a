"""The `segmentation` of a COCO annotation: polygons, or run lengths, compressed or not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from sgg_perception.errors import InputError

Rle = dict[str, Any]
"""COCO's compressed run lengths, as pycocotools takes them: `size` and `counts`."""


def is_drawn(stored: Any) -> bool:
    """For a plain box, tools write nothing, an empty list, or fewer than three corners."""
    if not isinstance(stored, list):
        return bool(stored)
    return any(len(part) >= 6 for part in _outlines(stored))


def _outlines(stored: list[Any]) -> list[list[Any]]:
    """Some tools leave out the outer list of a single polygon."""
    return stored if all(isinstance(part, list) for part in stored) else [stored]


@dataclass(frozen=True, slots=True, eq=False)
class Segmentation:
    """A mask as its file holds it. It is checked and decoded only when it is asked for."""

    stored: Any
    width: int
    height: int
    place: str = "segmentation"
    """Where it stands in its file, for error messages."""

    def pixels(self) -> NDArray[np.bool_]:
        """Height x width."""
        runs = _run_lengths(self.rle()["counts"])
        by_column = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        return np.ascontiguousarray(by_column.reshape(self.width, self.height).T)

    def rle(self) -> Rle:
        try:
            if isinstance(self.stored, dict):
                return self._checked_rle()
            outlines = [points.ravel().tolist() for points in self._polygons()]
            return dict(coco_mask.merge(coco_mask.frPyObjects(outlines, self.height, self.width)))
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise self._error(error) from error

    def bbox(self) -> tuple[float, ...]:
        """x, y, width, height."""
        if isinstance(self.stored, dict):
            return tuple(coco_mask.toBbox(self.rle()).tolist())
        try:
            points = np.concatenate(self._polygons())
        except (TypeError, ValueError) as error:
            raise self._error(error) from error
        return (*points.min(0).tolist(), *np.ptp(points, axis=0).tolist())

    def _error(self, cause: Exception) -> InputError:
        reason = f"it has no {cause}" if isinstance(cause, KeyError) else cause
        return InputError(f"{self.place} is no COCO mask: {reason}")

    def _polygons(self) -> list[NDArray[np.float64]]:
        """Each is n x 2."""
        parts = _outlines(self.stored)
        if any(len(part) % 2 for part in parts):
            raise ValueError("a polygon is x, y, x, y and so on, and one has an odd length")
        polygons = [np.array(part, float).reshape(-1, 2) for part in parts if len(part) >= 6]
        if not polygons:
            raise ValueError("a polygon needs three corners")
        # pycocotools walks each edge pixel by pixel, and would run out of memory.
        if not np.abs(np.concatenate(polygons)).max() <= 10 * max(self.width, self.height):
            raise ValueError("a polygon's corner lies far outside the image")
        return polygons

    def _checked_rle(self) -> Rle:
        """pycocotools hangs, or reads stray memory, if the runs do not fill the image."""
        size, counts = [self.height, self.width], self.stored["counts"]
        if list(self.stored["size"]) != size:
            raise ValueError(f"its size is {self.stored['size']}, and its image's is {size}")
        compressed = isinstance(counts, str | bytes)
        runs = _run_lengths(counts) if compressed else np.array(counts, np.int64)
        if runs.sum() != self.width * self.height or runs.min() < 0:
            raise ValueError(f"its runs do not add up to {self.width}x{self.height} pixels")
        if compressed:
            return {"size": size, "counts": counts}
        return dict(coco_mask.frPyObjects({"size": size, "counts": runs.tolist()}, *size))


def _run_lengths(counts: str | bytes) -> NDArray[np.int64]:
    """Each character has five bits of a signed number, and a sixth that says that more follow."""
    text = counts.encode() if isinstance(counts, str) else counts
    codes = np.frombuffer(text, np.uint8).astype(np.int64) - ord("0")
    if not len(codes) or codes.min() < 0 or codes.max() > 63 or codes[-1] & 32:
        raise ValueError("its `counts` are damaged")
    ends = np.flatnonzero(codes & 32 == 0)
    starts = np.append(0, ends[:-1] + 1)
    lengths = ends + 1 - starts
    shifts = 5 * (np.arange(len(codes)) - np.repeat(starts, lengths))
    runs = np.add.reduceat((codes & 31) << shifts, starts) - ((codes[ends] >> 4) << 5 * lengths)
    # From the fourth on, a number is the difference from the last run of the same colour.
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return np.asarray(runs)
