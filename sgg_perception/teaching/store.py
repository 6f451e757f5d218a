"""The file that taught objects are kept in."""

from __future__ import annotations

import os
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from filelock import FileLock, Timeout
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from sgg_perception.detections import Array
from sgg_perception.errors import InputError, validation_text
from sgg_perception.saving import save
from sgg_perception.spelling import composed

FORMAT_VERSION = 2
MASK_SIDE = 28
_LOCK_SECONDS = 5

Role = Literal["kind", "instance", "not"]
"""An example shows a kind of thing, or one particular thing, or what its label does not mean."""
_Share = Annotated[float, Field(ge=0, le=1)]
_Box = tuple[_Share, _Share, _Share, _Share]


def packed(values: Array) -> str:
    return b64encode(values.astype("<f2").tobytes()).decode()


def unpacked(text: str) -> Array:
    return np.frombuffer(b64decode(text, validate=True), "<f2").astype(np.float32)


def _check_packed(text: str) -> str:
    if not np.isfinite(unpacked(text)).all():
        raise ValueError("it holds what is no number")
    return text


_Packed = Annotated[str, Field(min_length=1), AfterValidator(_check_packed)]
"""Half-precision numbers, in base64."""


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Picture(_Record):
    """An object and a little of its surroundings. Boxes are shares of the whole image's sides."""

    jpeg: str
    """In base64."""
    window: _Box
    """The part of the image that it shows."""
    box: _Box
    aspect: float = Field(ge=0.01, le=100)
    """The whole image's width over its height."""
    mask: _Packed
    """A square of probabilities, stretched over `box`."""
    colour: tuple[float, float, float]

    @field_validator("mask")
    @classmethod
    def _check_square(cls, mask: str) -> str:
        if len(unpacked(mask)) != MASK_SIDE**2:
            raise ValueError(f"it must hold {MASK_SIDE} x {MASK_SIDE} numbers")
        return mask


class Example(_Record):
    """One look at a taught object."""

    label: Annotated[str, Field(min_length=1), AfterValidator(composed)]
    role: Role = "kind"
    picture: Picture | None = None
    vectors: dict[str, list[_Packed]] = {}
    """By the name of their space, as one model's vectors mean nothing to another. The first is of
    the object as it was shown, and any other of the object turned and resized."""
    confidence: _Share = 1.0
    """What the model gave the object before it was taught."""
    model: str = ""
    appearance: list[float] = []
    """The one vector of an example without a picture, in the space `model`, as version 1 has it."""

    @model_validator(mode="after")
    def _check_content(self) -> Example:
        if self.picture is None and not self.appearance:
            raise ValueError("appearance is missing, and so is picture")
        return self

    def vectors_in(self, space: str) -> list[Array]:
        if self.appearance and space == self.model:
            return [np.array(self.appearance, np.float32)]
        return list(map(unpacked, self.vectors.get(space, ())))


class _Versioned(BaseModel):
    model_config = ConfigDict(defer_build=True)

    version: int = Field(ge=1)


class _Contents(_Versioned):
    model_config = ConfigDict(extra="forbid")

    examples: list[Example]


class LessonFile:
    """Any number of processes may read and change it at once."""

    def __init__(self, path: str) -> None:
        data_home = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
        self.path = Path(path or Path(data_home, "sgg_perception", "taught.json")).expanduser()

    def revision(self) -> tuple[int, ...]:
        """Something cheap that changes whenever the file does."""
        try:
            status = self.path.stat()
        except OSError as error:
            return (error.errno or 0,)
        return status.st_ino, status.st_mtime_ns, status.st_size

    def read(self) -> list[Example]:
        """Raises `InputError` for a file that is damaged, unreadable or of a newer format."""
        try:
            text = self.path.read_text(encoding="utf-8-sig")
            version = _Versioned.model_validate_json(text).version
            if version <= FORMAT_VERSION:
                return _Contents.model_validate_json(text).examples
        except FileNotFoundError:
            return []
        except OSError as error:
            raise InputError(f"cannot read taught objects: {error}") from error
        except (UnicodeDecodeError, ValidationError) as error:
            raise InputError(
                f"{self.path} is damaged ({_cause(error)}), and is left as it is: "
                "repair it, or move it away to start afresh"
            ) from error
        raise InputError(
            f"{self.path} has format version {version}, and this release reads only up to "
            f"{FORMAT_VERSION}: upgrade sgg_perception"
        )

    def write(self, examples: list[Example]) -> None:
        """In place of whatever it holds."""
        contents = _Contents(version=FORMAT_VERSION, examples=examples)
        save(self.path, contents.model_dump_json(exclude_defaults=True) + "\n")

    @contextmanager
    def changing(self) -> Iterator[list[Example]]:
        """Lend the examples to be changed in place, then save them all or not at all."""
        path = self.path.resolve()  # Replace what a link points to, not the link.
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
                examples = self.read()
                yield examples
                self.write(examples)
        except Timeout as error:
            raise InputError(f"another process keeps {path} locked") from error
        except OSError as error:
            raise InputError(f"cannot save taught objects in {path}: {error}") from error


def _cause(error: UnicodeDecodeError | ValidationError) -> str:
    return "it is not UTF-8 text" if isinstance(error, UnicodeError) else validation_text(error)
