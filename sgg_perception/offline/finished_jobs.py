"""Remembers which jobs are finished, and from what."""

import json
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from sgg_perception import __version__
from sgg_perception.errors import InputError
from sgg_perception.offline.job import Job
from sgg_perception.saving import save
from sgg_perception.teaching.store import LessonFile

FORMAT_VERSION = 1


class Record(NamedTuple):
    fingerprint: str
    finished: bool


def read_record(path: Path) -> Record | None:
    """None if there is none, or if its writer was killed half way."""
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if stored["version"] > FORMAT_VERSION:
        raise InputError(f"{path} has format version {stored['version']}, of a newer release")
    return Record(stored["fingerprint"], stored["finished"])


def write_record(path: Path, record: Record) -> None:
    save(path, json.dumps({"version": FORMAT_VERSION, **record._asdict()}))


def fingerprint(job: Job) -> str:
    """Changes with whatever the results depend on."""
    settings = job.config.model_dump(exclude={"threads"})
    # Any text that the user has set may name a file, such as weights or a mask.
    changed = job.config.model_dump(exclude_defaults=True).values()
    named = [
        Path(text.removeprefix("saved:")) for text in changed if text and isinstance(text, str)
    ]
    files = [item.path for item in job.inputs] + [*filter(None, [job.truth])]
    files += sorted(job.truth.rglob("*")) if job.truth else []
    files += [*named, LessonFile(job.config.taught_file).path]
    written = [str(path.resolve()) for path in job.outputs.paths]
    asked = repr(job.selection), job.candidates, job.report_frames
    return digest([__version__, settings, asked, written, files_digest(files)])


def files_digest(paths: Iterable[Path]) -> str:
    """Of the names, sizes and times of these files, and of those in these folders."""
    files = (file for p in paths for file in (sorted(p.iterdir()) if p.is_dir() else [p]))
    facts = ((file, file.stat()) for file in files if file.is_file())
    return digest([(str(file.resolve()), stat.st_size, stat.st_mtime_ns) for file, stat in facts])


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
