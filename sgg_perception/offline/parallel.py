"""Spreads recordings over processes or a Dask cluster."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from sgg_perception.cores import usable_cores
from sgg_perception.errors import InputError, SggError
from sgg_perception.io.inputs import Input
from sgg_perception.offline.child_process import call_apart
from sgg_perception.offline.destinations import check_file, check_folder
from sgg_perception.offline.finished_jobs import (
    Record,
    digest,
    files_digest,
    fingerprint,
    read_record,
    write_record,
)
from sgg_perception.offline.job import STANDARD_OUTPUT, Job, Outputs
from sgg_perception.offline.runner import run
from sgg_perception.offline.summary import Summary
from sgg_perception.saving import drafted, error_text
from sgg_perception.spelling import counted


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
    if job.config.world_file:
        raise InputError(
            "one process at a time can write world_file: leave out --jobs or --scheduler"
        )
    state = Path(f"{outputs.paths[0].resolve()}.parts")
    for folder in filter(
        None, (state, outputs.pictures, outputs.bag, outputs.report, outputs.rerun)
    ):
        check_folder(folder)
    read = [*also_read, *(item.path for item in job.inputs)]
    joined = state / "joined.record"
    if outputs.jsonl:  # What an earlier run joined can be joined again from its parts.
        ours = read_record(joined) == Record(files_digest([outputs.jsonl]), finished=True)
        check_file(outputs.jsonl, read, outputs.force or ours)

    parts, total = list(_split(job, state, absolute=bool(scheduler))), Summary()
    usable = {part.name for part in parts if _is_finished(part)}
    for name in sorted(usable):
        tqdm.write(f"{name}: finished earlier", sys.stderr)
    waiting = [p for p in parts if p.name not in usable and _may_run(p, read, total)]
    if total.problems and outputs.jsonl and outputs.jsonl.exists():
        raise InputError("nothing was run, so that the earlier results stay whole")

    try:
        for part, summary in _run_parts(waiting, jobs, scheduler):
            total.frames += summary.frames
            total.problems += summary.problems
            total.interrupted |= summary.interrupted
            if summary.frames:
                usable.add(part.name)
    except KeyboardInterrupt:
        return Summary(interrupted=True)
    if outputs.jsonl and usable:
        _join([part.job.outputs.jsonl for part in parts if part.name in usable], outputs.jsonl)
        write_record(joined, Record(files_digest([outputs.jsonl]), finished=True))
    return total


def _is_finished(part: _Part) -> bool:
    recorded = read_record(part.record) == Record(fingerprint(part.job), finished=True)
    return recorded and all(path.exists() for path in part.job.outputs.paths)


def _may_run(part: _Part, read: Iterable[Path], summary: Summary) -> bool:
    job, record = part.job, read_record(part.record)
    # What an unfinished or an equal run left behind is ours to replace.
    ours = record is not None and (not record.finished or record.fingerprint == fingerprint(job))
    try:
        replace(job, outputs=replace(job.outputs, force=job.outputs.force or ours)).check(read)
    except InputError as error:
        changed = " (the input or the settings have changed since)" if record and not ours else ""
        summary.complain(f"{part.name}: {error}{changed}")
        return False
    return True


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
        name = stems[path] + (f"-{digest(str(path))[:6]}" if uses[stems[path]] > 1 else "")
        own = Outputs(
            outputs.jsonl and state / f"{name}.jsonl",
            outputs.pictures and placed(outputs.pictures / name),
            outputs.bag and placed(outputs.bag / name),
            outputs.report and placed(outputs.report / f"{name}.html"),
            outputs.force,
            rerun=outputs.rerun and placed(outputs.rerun / f"{name}.rrd"),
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
            futures = {executor.submit(_run_part, part): part for part in parts}
        else:
            threads = max(usable_cores() // min(jobs, len(parts)), 1)
            futures = {
                executor.submit(call_apart, _run_part, part, threads=threads): part
                for part in parts
            }
        try:
            ended = as_completed(futures)
            for future in tqdm(ended, total=len(parts), unit=" inputs", leave=False, disable=None):
                part = futures[future]
                try:
                    summary = future.result()
                except Exception as error:  # Whatever befell one recording, the others go on.
                    summary = Summary(problems=[f"{part.name}: {error_text(error)}"])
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
        raise SggError('--scheduler needs Dask: pip install "dask[distributed]"') from error
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise SggError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def _run_part(part: _Part) -> Summary:
    job, mark = part.job, fingerprint(part.job)
    write_record(part.record, Record(mark, finished=False))
    summary = run(job, quiet=True)
    write_record(part.record, Record(mark, not (summary.problems or summary.interrupted)))
    return summary


def _join(parts: Iterable[Path | None], whole: Path) -> None:
    with drafted(whole) as draft, draft.open("wb") as target:
        for part in filter(None, parts):
            with part.open("rb") as source:
                shutil.copyfileobj(source, target)
