"""What `sgg unknowns` does: a sheet of pictures and a file of examples for each group."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.offline.destinations import check_folder, refuse_to_replace
from sgg_perception.pipeline import Pipeline
from sgg_perception.saving import save
from sgg_perception.spelling import counted
from sgg_perception.teaching.pictures import inner_box, pixels_of
from sgg_perception.teaching.store import LessonFile, Picture
from sgg_perception.teaching.unknown_groups import Group, Sightings
from sgg_perception.viz.canvas import INK, WHITE, make_tag

_OURS = re.compile(r"group-\d+\.(jpg|json)")
_TILE, _GAP, _ACROSS, _TITLE = 200, 6, 4, 44
_FRAME = 255, 176, 32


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
) -> Sightings:
    """A camera's frames are taken at least `seconds` apart."""
    sightings, last = Sightings(), dict[str, int]()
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
                sightings.add(pipeline.teacher.as_shown("unnamed", photo, np.array(node.box)))
    return sightings


def write_groups(folder: Path, groups: Sequence[Group], earlier: Sequence[Path]) -> list[Path]:
    """Returns the sheets."""
    sheets = [folder / f"group-{number:02}.jpg" for number in range(1, len(groups) + 1)]
    for path, group in zip(sheets, groups, strict=True):
        jpeg = BytesIO()
        _sheet(group, f"{path.stem}: {counted(group.sightings, 'sighting')}").save(jpeg, "JPEG")
        save(path, jpeg.getvalue())
        LessonFile(str(path.with_suffix(".json"))).write(group.examples)
    for path in earlier:
        if path.with_suffix(".jpg") not in sheets:
            path.unlink()
    return sheets


def _sheet(group: Group, title: str) -> Image.Image:
    pictures, step = [one.picture for one in group.examples if one.picture], _TILE + _GAP
    rows = -(-len(pictures) // _ACROSS)
    sheet = Image.new("RGB", (_ACROSS * step + _GAP, rows * step + _TITLE), INK)

    def write(text: str, size: int, corner: tuple[int, int]) -> None:
        sheet.paste(Image.fromarray(make_tag(text, "", size, WHITE, INK).pixels), corner)

    write(title, 20, (0, _GAP))
    for number, picture in enumerate(pictures):
        corner = _GAP + number % _ACROSS * step, _TITLE + number // _ACROSS * step
        sheet.paste(_tile(picture), corner)
        write(str(number + 1), 15, corner)
    return sheet


def _tile(picture: Picture) -> Image.Image:
    tile = ImageOps.contain(Image.fromarray(pixels_of(picture)), (_TILE, _TILE))
    corners = (inner_box(picture) * tile.size).ravel().tolist()
    ImageDraw.Draw(tile).rectangle(corners, outline=_FRAME, width=2)
    return ImageOps.pad(tile, (_TILE, _TILE), color=INK)
