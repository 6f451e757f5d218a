"""The file that taught objects are kept in."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from sgg_perception.errors import InputError, validation_text
from sgg_perception.saving import save
from sgg_perception.spelling import composed

FORMAT_VERSION = 1
_LOCK_SECONDS = 5


class Example(BaseModel):
    """One look at a taught object."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    label: Annotated[str, Field(min_length=1), AfterValidator(composed)]
    model: str
    """The `model` setting. One model's appearances mean nothing to another."""
    appearance: list[float] = Field(min_length=1)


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

    @contextmanager
    def changing(self) -> Iterator[list[Example]]:
        """Lend the examples to be changed in place, then save them all or not at all."""
        path = self.path.resolve()  # Replace what a link points to, not the link.
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{path}.lock", timeout=_LOCK_SECONDS):
                examples = self.read()
                yield examples
                contents = _Contents(version=FORMAT_VERSION, examples=examples)
                save(path, contents.model_dump_json() + "\n")
        except Timeout as error:
            raise InputError(f"another process keeps {path} locked") from error
        except OSError as error:
            raise InputError(f"cannot save taught objects in {path}: {error}") from error


def _cause(error: UnicodeDecodeError | ValidationError) -> str:
    return "it is not UTF-8 text" if isinstance(error, UnicodeError) else validation_text(error)
