"""The checks that an output passes before any work is done, so that no data is lost."""

import os
from collections.abc import Iterable
from pathlib import Path

from sgg_perception.errors import InputError
from sgg_perception.io.bags.discovery import METADATA, is_split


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
