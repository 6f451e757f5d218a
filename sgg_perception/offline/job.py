"""What one run is asked to do, and the checks that it passes before any model loads."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.bags.files import METADATA, is_split
from sgg_perception.io.inputs import PICTURE_SUFFIX, Input
from sgg_perception.io.selection import EVERYTHING, Selection

STANDARD_OUTPUT = Path("-")


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None = None
    pictures: Path | None = None
    bag: Path | None = None
    report: Path | None = None
    force: bool = False
    only_photos: bool = False
    """Write no pictures of recordings, which may have thousands of frames."""

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.jsonl, self.pictures, self.bag, self.report) if path]

    def __str__(self) -> str:
        named = (path for path in self.paths if path != STANDARD_OUTPUT)
        return ", ".join(f"pictures in {p}" if p == self.pictures else str(p) for p in named)

    @classmethod
    def in_new_folder(cls, has_photos: bool) -> "Outputs":
        """Where the results go when the user names no place."""
        names = (Path(f"sgg_output_{n}" if n > 1 else "sgg_output") for n in count(1))
        folder = next(name for name in names if not os.path.lexists(name))
        pictures = folder if has_photos else None
        return cls(
            folder / "graphs.jsonl", pictures, None, folder / "report.html", only_photos=True
        )


@dataclass(frozen=True)
class Job:
    inputs: Sequence[Input]
    outputs: Outputs
    config: Config
    selection: Selection = EVERYTHING
    candidates: bool = False
    truth: Path | None = None
    """Annotations that the report scores the graphs against."""
    report_frames: int = 200

    def check(self, also_read: Iterable[Path] = ()) -> None:
        """Raise `InputError` if an output cannot be written, or would cost the user data."""
        outputs = self.outputs
        read = [item.path for item in self.inputs] + [*also_read, *filter(None, [self.truth])]
        if len({path.resolve() for path in outputs.paths}) < len(outputs.paths):
            raise InputError("two outputs have the same path")
        for file in filter(None, (outputs.jsonl, outputs.report)):
            if file != STANDARD_OUTPUT:
                check_file(file, read, outputs.force)
        if outputs.bag:
            check_bag(outputs.bag, read, outputs.force)
            if any(outputs.bag.resolve() in path.resolve().parents for path in outputs.paths):
                raise InputError(
                    f"{outputs.bag} is for the bag alone: put the other outputs beside it"
                )
        if outputs.pictures:
            self._check_pictures(outputs.pictures)
        if outputs.report and self.truth:
            read_annotations(self.truth)

    def _check_pictures(self, folder: Path) -> None:
        check_folder(folder)
        stems = {item.path.resolve().stem for item in self.inputs}
        sources = {item.path.resolve() for item in self.inputs}
        for picture in folder.glob(f"*{PICTURE_SUFFIX}"):
            stem = picture.name.removesuffix(PICTURE_SUFFIX)
            if stem in stems or stem.rpartition("_")[0] in stems:
                if picture.resolve() in sources:
                    raise InputError(f"{picture} is an input, and is never written over")
                refuse_to_replace(picture, self.outputs.force)


def check_file(file: Path, read: Iterable[Path], force: bool) -> None:
    _check_apart(file, read)
    if file.is_dir():
        raise InputError(f"{file} is a folder, where a file is to be written")
    if file.is_file():
        refuse_to_replace(file, force)
    if not file.exists():
        check_folder(file.parent)
    elif not os.access(file, os.W_OK):
        raise InputError(f"{file} cannot be written: permission denied")


def check_bag(folder: Path, read: Iterable[Path], force: bool) -> None:
    _check_apart(folder, read)
    check_folder(folder)
    if folder.exists() and (names := {file.name for file in folder.iterdir()}):
        if others := names - {METADATA, f"{folder.resolve().name}.mcap"}:
            raise InputError(f"{folder} holds {min(others)}, so not even --force replaces it")
        refuse_to_replace(folder, force)


def check_folder(folder: Path) -> None:
    """The folder must be writable, or possible to make."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{folder} cannot be written: no permission to write in {nearest}")


def refuse_to_replace(path: Path, force: bool) -> None:
    if not force:
        raise InputError(f"{path} exists: use --force to replace it")


def _check_apart(output: Path, read: Iterable[Path]) -> None:
    target, exists = output.resolve(), output.exists()
    for path in filter(Path.exists, read):
        # A recording that lies bare in a folder claims only its own files, not the whole folder.
        in_bag = path.is_dir() and target.parent == path.resolve()
        if in_bag and (target.name == METADATA or is_split(target)):
            raise InputError(f"{output} would change the input {path}")
        if exists and (path.samefile(output) or path.resolve().is_relative_to(target)):
            raise InputError(f"{output} is or holds an input, and is never written over")
