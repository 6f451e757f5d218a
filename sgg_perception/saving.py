"""Writes files so that a failure names the file, and costs nothing that was there before."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path


def save(path: Path, content: str | bytes) -> None:
    """All of the content, or else none."""
    with drafted(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A full disk fails a write or a close, whose errors have no file name of their own."""
    try:
        yield
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise


def error_text(error: Exception) -> str:
    """As "out/report.html: No space left on device", for an error that has a file."""
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error) or repr(error)


@contextmanager
def growing(path: Path) -> Iterator[Path]:
    """Where to write a file or folder bit by bit: in its place, unless that costs an older one."""
    if path.exists():
        with _drafted(path) as draft:
            yield draft
    else:
        with naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        yield path


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Where to write a file that takes the place of `path` if the block ends well."""
    with _drafted(path) as draft, naming(path):
        yield draft


@contextmanager
def _drafted(path: Path) -> Iterator[Path]:
    if is_stream(path):
        yield path
        return
    target = path.resolve()  # Replace what a link points to, not the link.
    # Hidden from searches for inputs, and the same each time, so that a killed run's is cleared.
    room = target.with_name(f".sgg-{sha256(os.fsencode(target.name)).hexdigest()[:12]}")
    shutil.rmtree(room, ignore_errors=True)
    try:
        with naming(path):
            room.mkdir(parents=True)
        yield room / target.name
        with naming(path):
            _swap(room / target.name, target)
    finally:
        shutil.rmtree(room, ignore_errors=True)


def is_stream(path: Path) -> bool:
    """A pipe or a device, which can only be written in place."""
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    return is_special or str(path).startswith(("/dev/std", "/dev/fd/"))


def _swap(draft: Path, target: Path) -> None:
    if target.exists():
        for file in draft.iterdir() if draft.is_dir() else [draft]:
            with file.open("rb") as written:  # A power cut must not take the old and the new.
                os.fsync(written.fileno())
        shutil.copymode(target, draft)
    if target.is_dir():
        for file in target.iterdir():
            file.unlink()
    draft.replace(target)
