"""Spreads recordings over processes or a Dask cluster, and remembers which are finished."""

import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sgg_perception import __version__
from sgg_perception.errors import InputError, SggError
from sgg_perception.io.inputs import Input
from sgg_perception.offline.job import STANDARD_OUTPUT, Job, Outputs, check_file, check_folder
from sgg_perception.offline.runner import run
from sgg_perception.offline.summary import Summary, counted
from sgg_perception.tracking.lessons import LessonFile

_RECORD_VERSION = 1


@dataclass(frozen=True)
class _Part:
    """One recording's share of the work, and the file that records how far it got."""

    name: str
    job: Job
    record: Path


def run_many(job: Job, jobs: int, scheduler: str | None, also_read: Iterable[Path]) -> Summary:
    """Run each recording as a job of its own, and join their JSON lines in the order given."""
    outputs = job.outputs
    if not outputs.paths or outputs.jsonl == STANDARD_OUTPUT:
        raise InputError("with --jobs or --scheduler, name a file or folder for the results")
    state = Path(f"{outputs.paths[0].resolve()}.parts")
    for folder in filter(None, (state, outputs.pictures, outputs.bag, outputs.report)):
        check_folder(folder)
    joined = state / "joined.record"
    if outputs.jsonl:  # What an earlier run joined can be joined again from its parts.
        ours = _read_record(joined).get("fingerprint") == _digest(_stamps([outputs.jsonl]))
        read = [*also_read, *(item.path for item in job.inputs)]
        check_file(outputs.jsonl, read, outputs.force or ours)

    parts, total, usable, waiting = list(_split(job, state, bool(scheduler))), Summary(), set(), []
    for part in parts:
        record = _read_record(part.record)
        same = record.get("fingerprint") == _fingerprint(part.job)
        if same and record["finished"] and all(path.exists() for path in part.job.outputs.paths):
            tqdm.write(f"{part.name}: finished earlier", sys.stderr)
            usable.add(part.name)
            continue
        try:
            # What an unfinished attempt left behind is ours to replace.
            force = outputs.force or same or record.get("finished") is False
            replace(part.job, outputs=replace(part.job.outputs, force=force)).check(also_read)
        except InputError as error:
            changed = " (the input or the settings have changed since)" if record else ""
            total.complain(f"{part.name}: {error}{changed}")
        else:
            waiting.append(part)
    if total.problems and outputs.jsonl and outputs.jsonl.exists():
        raise InputError("nothing was run, so that the earlier results stay whole")

    for part, summary in _run_parts(waiting, jobs, scheduler):
        total.frames += summary.frames
        total.problems += summary.problems
        total.interrupted |= summary.interrupted
        if summary.frames:
            usable.add(part.name)
    if outputs.jsonl and usable:
        _join([part.job.outputs.jsonl for part in parts if part.name in usable], outputs.jsonl)
        _write_record(joined, _digest(_stamps([outputs.jsonl])), finished=True)
    return total


def _split(job: Job, state: Path, absolute: bool) -> Iterator[_Part]:
    """A part for each recording, and one for all the photographs."""

    def placed(path: Path) -> Path:
        return path.absolute() if absolute else path  # A cluster's workers start elsewhere.

    groups: dict[Path | None, list[Input]] = {}
    for item in job.inputs:
        item = item._replace(path=placed(item.path))
        if item.kind == "photo":
            groups.setdefault(None, []).append(item)
        else:
            groups[item.path.resolve()] = [item]
    stems = {path: path.stem if path else "photos" for path in groups}
    uses, outputs = Counter(stems.values()), job.outputs
    for path, inputs in groups.items():
        name = stems[path] + (f"-{_digest(str(path))[:6]}" if uses[stems[path]] > 1 else "")
        own = Outputs(
            outputs.jsonl and state / f"{name}.jsonl",
            outputs.pictures and placed(outputs.pictures / name),
            outputs.bag and placed(outputs.bag / name),
            outputs.report and placed(outputs.report / f"{name}.html"),
        )
        share = replace(job, inputs=inputs, outputs=own, truth=job.truth and placed(job.truth))
        yield _Part(name, share, state / f"{name}.json")


def _run_parts(
    parts: Sequence[_Part], jobs: int, scheduler: str | None
) -> Iterator[tuple[_Part, Summary]]:
    if not parts:
        return
    with _executor(jobs, scheduler) as executor:
        if scheduler:
            futures = {executor.submit(_run_part, part, 0): part for part in parts}
        else:
            threads = max((os.cpu_count() or 1) // min(jobs, len(parts)), 1)
            futures = {executor.submit(_run_apart, part, threads): part for part in parts}
        try:
            ended = as_completed(futures)
            for future in tqdm(ended, total=len(parts), unit=" inputs", leave=False, disable=None):
                part = futures[future]
                try:
                    summary = future.result()
                except Exception as error:  # Whatever befell one recording, the others go on.
                    summary = Summary(problems=[f"{part.name}: {str(error) or repr(error)}"])
                done = f"{part.name}: {counted(summary.frames, 'frame')}"
                tqdm.write("\n".join([*summary.problems, done]), sys.stderr)
                yield part, summary
        finally:
            for future in futures:
                future.cancel()


@contextmanager
def _executor(jobs: int, scheduler: str | None) -> Iterator[Executor]:
    if not scheduler:
        with ThreadPoolExecutor(jobs) as threads:
            yield threads
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise SggError("--scheduler needs Dask: pip install 'sgg_perception[dask]'") from error
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise SggError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def _run_apart(part: _Part, threads: int) -> Summary:
    """In a process of its own: in a shared pool, one crash would fail every recording."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_run_part, part, threads).result()


def _run_part(part: _Part, threads: int) -> Summary:
    job, fingerprint = part.job, _fingerprint(part.job)
    _write_record(part.record, fingerprint, finished=False)
    config = job.config.updated({"threads": job.config.threads or threads})
    summary = run(replace(job, config=config), quiet=True)
    _write_record(part.record, fingerprint, finished=not (summary.problems or summary.interrupted))
    return summary


def _join(parts: Iterable[Path | None], whole: Path) -> None:
    with whole.open("wb") as target:
        for part in filter(None, parts):
            with part.open("rb") as source:
                shutil.copyfileobj(source, target)


def _fingerprint(job: Job) -> str:
    """Changes with whatever the results depend on: release, settings, inputs, and weights."""
    settings = job.config.model_dump(exclude={"threads"})
    named = [Path(v.removeprefix("saved:")) for v in settings.values() if v and isinstance(v, str)]
    files = [*(item.path for item in job.inputs), *named, *filter(None, [job.truth])]
    files.append(LessonFile(job.config.taught_file).path)
    written = [str(path.resolve()) for path in job.outputs.paths]
    asked = repr(job.selection), job.candidates, job.report_frames
    return _digest([__version__, settings, asked, written, _stamps(files)])


def _stamps(paths: Iterable[Path]) -> list[tuple[str, int, int]]:
    files = (f for p in paths for f in (sorted(p.iterdir()) if p.is_dir() else [p]))
    return [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns)
        for file in files
        if file.is_file()
    ]


def _digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    if record["version"] > _RECORD_VERSION:
        raise InputError(f"{path} has format version {record['version']}, of a newer release")
    return record


def _write_record(path: Path, fingerprint: str, finished: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    record = {"version": _RECORD_VERSION, "fingerprint": fingerprint, "finished": finished}
    path.write_text(json.dumps(record), encoding="utf-8")
