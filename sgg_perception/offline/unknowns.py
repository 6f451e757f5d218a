"""What `sgg unknowns` does: a sheet of pictures and a file of examples for each group."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.offline.destinations import check_folder, refuse_to_replace
from sgg_perception.offline.report.digest import EvenSample
from sgg_perception.pipeline import Pipeline
from sgg_perception.saving import save
from sgg_perception.spelling import counted
from sgg_perception.teaching.example_pictures import inner_box, pixels_of
from sgg_perception.teaching.store import Example, LessonFile
from sgg_perception.teaching.unknown_groups import Group
from sgg_perception.viz.contact_sheet import contact_sheet

_OURS = re.compile(r"group-\d+\.(jpg|json)")
_MOST_SIGHTINGS = 3000


def earlier_groups(folder: Path, force: bool) -> list[Path]:
    """The files that new groups replace. Raises `InputError` if they may not."""
    check_folder(folder)
    earlier = [path for path in sorted(folder.glob("*")) if _OURS.fullmatch(path.name)]
    for path in earlier:
        refuse_to_replace(path, force)
    return earlier


def unknown_sightings(
    pipeline: Pipeline,
    frames: Iterable[Frame | InputError],
    seconds: float,
    complain: Callable[[InputError], None],
) -> tuple[list[Example], int]:
    """An even sample, and the number of all. A camera's frames are at least `seconds` apart."""
    sample, count, last = EvenSample[Example](_MOST_SIGHTINGS), 0, dict[str, int]()
    for frame in frames:
        if isinstance(frame, InputError):
            complain(frame)
            continue
        if frame.stream is not None:
            if 0 <= frame.stamp_ns - last.get(frame.stream, -(2**63)) < 0.99e9 * seconds:
                continue
            last[frame.stream] = frame.stamp_ns
        photo = replace(frame, stream=None, depth=None)  # each view must stand on its own
        for node in pipeline(photo).nodes:
            if node.unknown and min(np.subtract(node.box[2:], node.box[:2])) >= 2:
                if sample.wants(count):
                    sample.add(pipeline.teacher.as_shown("unnamed", photo, np.array(node.box)))
                count += 1
    return sample.items(), count


def write_groups(folder: Path, groups: Sequence[Group], earlier: Sequence[Path]) -> list[Path]:
    """Returns the sheets."""
    sheets = [folder / f"group-{number:02}.jpg" for number in range(1, len(groups) + 1)]
    for path, group in zip(sheets, groups, strict=True):
        title, jpeg = f"{path.stem}: {counted(group.sightings, 'sighting')}", BytesIO()
        pictures = [one.picture for one in group.examples if one.picture]
        contact_sheet(title, [(pixels_of(p), inner_box(p)) for p in pictures]).save(jpeg, "JPEG")
        save(path, jpeg.getvalue())
        LessonFile(str(path.with_suffix(".json"))).write(group.examples)
    for path in earlier:
        if path.with_suffix(".jpg") not in sheets:
            path.unlink()
    return sheets
