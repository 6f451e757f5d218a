"""Every figure for a world against true 3D boxes, as a plain dictionary and as a table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from sgg_perception.errors import InputError
from sgg_perception.evaluation.aliases import NO_ALIASES, Aliases, Names
from sgg_perception.evaluation.box_overlap import box_errors, box_iou
from sgg_perception.evaluation.pass_marks import ERROR_UNITS
from sgg_perception.evaluation.tables import aligned, some
from sgg_perception.evaluation.true_boxes import TrueBox, TrueBoxes
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN
from sgg_perception.spelling import counted
from sgg_perception.viz.style import caption
from sgg_perception.world_state import WorldObject, WorldState

MATCH_IOU, STRICT_IOU = 0.25, 0.5
_OBLONG = 1.2
"""A footprint has a heading if it is this many times as long as wide. A square may hold a disc."""
_THINNEST = 0.05
"""Metres, for overlaps. Otherwise a picture that is a centimetre off would miss itself."""
_MOST_ROWS = 30


def evaluate_world(
    world: WorldState,
    truth: TrueBoxes,
    known: Collection[str] = (),
    aliases: Aliases = NO_ALIASES,
) -> dict[str, Any]:
    """Score the objects that are present. The result can be written as JSON.

    `metrics` holds shares in 0-1, `errors` the means in `ERROR_UNITS`, and `objects` a record for
    each true box. `known` defaults to the default model's classes and the world's own labels.
    """
    if world.frame.lstrip("/") != truth.frame.lstrip("/"):
        raise InputError(
            f"the world is in the frame {world.frame!r}, and the true boxes in {truth.frame!r}"
        )
    present = [each for each in world.objects + world.parts if each.status == "present"]
    labels = {each.label for each in present if not each.unknown}
    names = Names(known or {*DEFAULT_CLASSES, *labels}, aliases=aliases)
    found, true = _boxes(present), _boxes(truth.objects)

    records: list[dict[str, Any]] = [{"label": each.label} for each in truth.objects]
    overlapping, matched = set(), set()
    for overlap, row, column in sorted(_overlaps(found, true), reverse=True):
        overlapping.add(row)
        if row not in matched and "id" not in records[column]:
            matched.add(row)
            records[column] |= _match(present[row], truth.objects[column], overlap, names)

    missed = [column for column, record in enumerate(records) if "id" not in record]
    if present and missed:
        distances, rows = cKDTree(found[:, :3]).query(true[missed, :3])
        for column, distance, row in zip(missed, distances.tolist(), rows.tolist(), strict=True):
            nearest = present[row]
            records[column]["nearest"] = {"id": nearest.id, "as": nearest.label, "metres": distance}

    # A door or a handle can be found, but boxes round whole objects do not make it false.
    spare = [row for row, each in enumerate(present) if row not in matched and each.part_of is None]
    scored = len(matched) + len(spare)
    hits = [record for record in records if "id" in record]
    shares = {
        "recall": (len(hits), len(true)),
        "strict recall": (sum(hit["IoU"] >= STRICT_IOU for hit in hits), len(true)),
        "precision": (len(hits), scored),
        "duplicates": (len(overlapping.intersection(spare)), scored),
        "right label": (sum(hit["right label"] for hit in hits), len(hits)),
        "mean IoU": (sum(hit["IoU"] for hit in hits), len(hits)),
    }
    errors = {name: [hit[name] for hit in hits if name in hit] for name in ERROR_UNITS}
    return {
        "task": "world",
        "metrics": {name: part / whole for name, (part, whole) in shares.items() if whole},
        "errors": {name: fmean(values) for name, values in errors.items() if values},
        "objects": records,
        "left_over": [caption(present[row], with_id=True) for row in spare],
        "counts": {"true_objects": len(true), "world_objects": scored, "matched": len(hits)},
    }


def _boxes(objects: Sequence[WorldObject | TrueBox]) -> Array:
    return np.reshape([(*each.position, *each.size, each.yaw) for each in objects], (-1, 7))


def _overlaps(found: Array, true: Array) -> Iterator[tuple[float, int, int]]:
    """The IoU and the rows of each pair that could match."""
    if not len(found):
        return
    least = np.array([-np.inf] * 3 + [_THINNEST] * 3 + [-np.inf])
    found, true = found.clip(least), true.clip(least)
    # With a quarter of its volume in the true box, a box is centred within two diagonals of it.
    reach = 2 * np.linalg.norm(true[:, 3:6], axis=1)
    volumes, true_volumes = found[:, 3:6].prod(1), true[:, 3:6].prod(1)
    for column, rows in enumerate(cKDTree(found[:, :3]).query_ball_point(true[:, :3], reach)):
        ratios = volumes[rows] / true_volumes[column]
        for row in np.array(rows, int)[np.minimum(ratios, 1 / ratios) >= MATCH_IOU].tolist():
            if (overlap := box_iou(found[row], true[column])) >= MATCH_IOU:
                yield overlap, row, column


def _match(found: WorldObject, true: TrueBox, overlap: float, names: Names) -> dict[str, Any]:
    errors = dict(zip(ERROR_UNITS, box_errors(*_boxes([found, true])), strict=True))
    if max(true.size[:2]) < _OBLONG * min(true.size[:2]):
        del errors["heading error"]
    label = names.label(true.label)
    right = {label} if label in names.known | names.fixtures else {label, UNKNOWN}
    is_right = (UNKNOWN if found.unknown else names.label(found.label)) in right
    return {"id": found.id, "as": found.label, "right label": is_right, "IoU": overlap, **errors}


def format_world_results(result: Mapping[str, Any]) -> str:
    """The figures, and then the true objects, the worst first."""

    def error(figures: Mapping[str, float], name: str) -> str:
        if name not in figures:
            return "-"
        is_length = ERROR_UNITS[name] == "m"
        return f"{100 * figures[name]:5.1f} cm" if is_length else f"{figures[name]:5.1f} deg"

    figures = [[name, f"{100 * share:5.1f} %"] for name, share in result["metrics"].items()]
    figures += [[name, error(result["errors"], name)] for name in result["errors"]]
    ranked = sorted(enumerate(result["objects"]), key=lambda item: item[1].get("IoU", 0))
    rows = [["true object", "found as", "IoU", *ERROR_UNITS]]
    for index, own in ranked[:_MOST_ROWS]:
        match = [f"{own['as']} #{own['id']}", f"{own['IoU']:.2f}"] if "id" in own else ["-", "-"]
        if nearest := own.get("nearest"):
            match[0] = "- ({as} #{id} is {metres:.2f} m away)".format(**nearest)
        rows.append([f"{own['label']} [{index}]", *match, *(error(own, e) for e in ERROR_UNITS)])

    counts = result["counts"]
    notes = [
        f"Scored {counted(counts['world_objects'], 'object')} of the world against "
        f"{counted(counts['true_objects'], 'true object')}, and {counts['matched']:,} matched."
    ]
    if len(ranked) > _MOST_ROWS:
        notes.append(f"The table has the worst {_MOST_ROWS} true objects; --json writes them all.")
    if result["left_over"]:
        notes.append(f"Objects that match no true box: {some(result['left_over'])}.")
    return "\n".join([*aligned(figures), "", *aligned(rows), "", *notes])
