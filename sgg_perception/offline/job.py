"""What one run is asked to do, and the checks that it passes before any model loads."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import count
from pathlib import Path

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.io.datasets import read_splits
from sgg_perception.io.frame_selection import EVERYTHING, Selection
from sgg_perception.io.inputs import PICTURE_SUFFIX, Input
from sgg_perception.offline.destinations import (
    check_bag,
    check_file,
    check_folder,
    refuse_to_replace,
)

STANDARD_OUTPUT = Path("-")
_LONGEST_STEM = 230  # of a name's 255 bytes


def picture_stem(source: Path) -> str:
    """What the names of a file's pictures begin with."""
    stem = source.resolve().stem
    while len(os.fsencode(stem)) > _LONGEST_STEM:
        stem = stem[:-1]
    return stem


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None = None
    pictures: Path | None = None
    bag: Path | None = None
    report: Path | None = None
    force: bool = False
    only_photos: bool = False
    """Write no pictures of recordings, which may have thousands of frames."""
    rerun: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [*filter(None, (self.jsonl, self.pictures, self.bag, self.report, self.rerun))]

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
        world = [Path(name).expanduser() for name in [self.config.world_file] if name]
        if len({path.resolve() for path in outputs.paths + world}) < len(outputs.paths + world):
            raise InputError("two outputs have the same path")
        for file in filter(None, (outputs.jsonl, outputs.report, outputs.rerun)):
            if file != STANDARD_OUTPUT:
                check_file(file, read, outputs.force)
        if outputs.bag:
            check_bag(outputs.bag, read, outputs.force)
            if any(outputs.bag.resolve() in path.resolve().parents for path in outputs.paths):
                raise InputError(
                    f"{outputs.bag} is for the bag alone: put the other outputs beside it"
                )
        if outputs.rerun:
            _check_rerun(outputs.rerun)
        if outputs.pictures:
            self._check_pictures(outputs.pictures)
        if outputs.report and self.truth:
            read_splits(self.truth)

    def _check_pictures(self, folder: Path) -> None:
        check_folder(folder)
        stems = {picture_stem(item.path) for item in self.inputs}
        sources = {item.path.resolve() for item in self.inputs}
        for picture in folder.glob(f"*{PICTURE_SUFFIX}"):
            stem = picture.name.removesuffix(PICTURE_SUFFIX)
            if stem in stems or stem.rpartition("_")[0] in stems:
                if picture.resolve() in sources:
                    raise InputError(f"{picture} is an input, and is never written over")
                refuse_to_replace(picture, self.outputs.force)


def _check_rerun(file: Path) -> None:
    if file.suffix != ".rrd":
        raise InputError(f"{file} must end in .rrd, by which Rerun knows its recordings")
    try:
        import_module("rerun.blueprint")
    except ImportError as error:
        raise InputError(
            f"--rerun cannot load Rerun ({error}): pip install rerun-sdk, "
            'and beside numpy 1 add "numpy<2" "pyarrow<21"'
        ) from error
