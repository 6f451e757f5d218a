"""The upright 3D boxes that a world is scored against. docs/evaluation.md has the format."""

import json
from math import tau
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from sgg_perception.errors import InputError, validation_text

FORMAT_VERSION = 1
_Side = Annotated[float, Field(ge=0)]


class TrueBox(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    label: str
    position: tuple[float, float, float] = Field(
        validation_alias=AliasChoices("centre", "center", "position")
    )
    size: tuple[_Side, _Side, _Side]
    yaw: float

    @field_validator("yaw")
    @classmethod
    def _in_radians(cls, yaw: float) -> float:
        if abs(yaw) > tau + 0.01:
            raise ValueError("it must be in radians")
        return yaw


class TrueBoxes(BaseModel):
    version: int = Field(FORMAT_VERSION, le=FORMAT_VERSION)
    frame: str = Field(min_length=1)
    objects: list[TrueBox] = Field(min_length=1)


def holds_true_boxes(path: Path) -> bool:
    try:
        document = _document(path)
    except (InputError, OSError):
        return False
    return isinstance(document, dict) and "objects" in document and "images" not in document


def read_true_boxes(path: Path) -> TrueBoxes:
    """Raises `InputError`, naming the record at fault."""
    try:
        return TrueBoxes.model_validate(_document(path))
    except ValidationError as error:
        raise InputError(f"{path}: {validation_text(error)}") from error


def _document(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
