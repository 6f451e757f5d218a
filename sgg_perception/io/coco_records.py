"""The records of a COCO file, as labelling tools write them."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from sgg_perception.io.segmentation import Segmentation
from sgg_perception.spelling import composed

# Labelling tools write the same id as 7, 7.0 or "7", and some use words.
_Id = Annotated[int | str, Field(union_mode="left_to_right")]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True, defer_build=True)


class NameRecord(_Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: _Id
    name: str = Field(min_length=1)
    supercategory: Any = None

    @field_validator("name")
    @classmethod
    def _as_typed(cls, name: str) -> str:
        return composed(" ".join(name.split()))


class ImageRecord(_Record):
    id: _Id
    file_name: str = ""
    width: int | None = Field(ge=0)  # Label Studio has no size for a task that nobody labelled.
    height: int | None = Field(ge=0)
    stamp_ns: int | None = None
    video_id: _Id | None = None
    # Only numbers are used: other files have names and dates under these keys.
    frame_id: Any = None
    timestamp: Any = None

    @property
    def seconds(self) -> float | None:
        return float(self.timestamp) if isinstance(self.timestamp, int | float) else None

    @property
    def place_in_video(self) -> tuple[str, float, float, int]:
        number = self.frame_id if isinstance(self.frame_id, int) else 0
        return str(self.video_id), self.stamp_ns or 0, self.seconds or 0, number

    @field_validator("stamp_ns", mode="before")
    @classmethod
    def _keep_every_digit(cls, value: Any) -> Any:
        if isinstance(value, float) and abs(value) > 2**53:
            raise ValueError("a stamp this large loses digits as a float; write it as an integer")
        return value


class _Attributes(_Record):
    """Where CVAT puts what COCO has no field for."""

    track_id: _Id | None = None
    rotation: Annotated[float | Any, Field(union_mode="left_to_right")] = None
    """Degrees about the box's centre. A user's own attribute of this name may hold anything."""
    occluded: Any = None
    """CVAT writes it for every shape."""


class BoxRecord(_Record):
    id: _Id
    image_id: _Id
    category_id: _Id
    bbox: tuple[float, float, float, float] | None = None
    iscrowd: bool | None = False
    segmentation: Any = None
    track_id: _Id | None = None
    attributes: _Attributes | None = None

    @field_validator("bbox", mode="before")
    @classmethod
    def _empty_is_absent(cls, value: Any) -> Any:
        return value or None

    @field_validator("attributes", mode="before")
    @classmethod
    def _only_cvats(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else None

    @property
    def track(self) -> int | str | None:
        return (
            self.attributes.track_id if self.attributes and self.track_id is None else self.track_id
        )

    @property
    def is_crowd(self) -> bool:
        """CVAT sets `iscrowd` on whatever was painted with a brush, to mark its run lengths."""
        is_cvats = self.attributes is not None and self.attributes.occluded is not None
        return bool(self.iscrowd) and not (is_cvats and isinstance(self.segmentation, dict))

    def corners(self, mask: Segmentation | None, width: int, height: int) -> tuple[float, ...]:
        """x0, y0, x1, y1 of the upright box round the object."""
        rotation = self.attributes.rotation if self.attributes else None
        turn = math.radians(rotation % 180) if isinstance(rotation, float) else 0
        x, y, w, h = self.bbox or (0, 0, 0, 0)
        if mask and (turn or not w * h):
            x, y, w, h = mask.bbox()
        elif turn:
            cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
            reach = np.array([w * cos + h * sin, w * sin + h * cos]) / 2
            centre = np.array([x + w / 2, y + h / 2])
            return tuple(np.r_[centre - reach, centre + reach].clip(0, [width, height] * 2))
        return x, y, x + w, y + h


class RelationRecord(_Record):
    image_id: _Id | None = None
    subject_id: _Id
    predicate_id: _Id
    object_id: _Id


class CocoFile(_Record):
    images: list[ImageRecord]
    categories: list[NameRecord]
    annotations: list[BoxRecord]
    rel_categories: list[NameRecord] | None = None
    rel_annotations: list[RelationRecord] | None = None
