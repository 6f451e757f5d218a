"""Which object of the world each node of a camera's graph shows, and what the graph gains by it."""

from __future__ import annotations

from collections.abc import Sequence, Set
from math import isnan, nan

import numpy as np

from sgg_perception.geometry.class_facts import TABLES
from sgg_perception.geometry.projection import Array
from sgg_perception.tracking.prediction import common_shift
from sgg_perception.world.contents import Contents
from sgg_perception.world.grid_index import around
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import SAME_HEIGHT

Links = dict[int, Landmark]
"""By the ids of one camera's nodes."""


def steady(
    contents: Contents,
    links: Links,
    ids: Sequence[int],
    solids: Array,
    moving: Set[int],
    lag: Array,
) -> dict[int, int | None]:
    """Put the objects' boxes of the nodes at rest in `solids`. Returns what each node is on.

    The world is behind a drifting map by up to `lag`, so a box may follow its node that far.
    """
    rows: dict[int, Landmark] = {}
    for row, (node, is_placed) in enumerate(zip(ids, solids["valid"].tolist(), strict=True)):
        landmark = contents.resolve(links[node].id) if node in links else None
        if landmark and landmark.is_in_place and is_placed and node not in moving:
            rows[row] = landmark
            if _is_anothers_top(contents, landmark, solids["support_z"].item(row)):
                solids["support_z"][row] = nan
    if rows:
        placed = list(rows)
        low, high = np.swapaxes([landmark.extent() for landmark in rows.values()], 0, 1)
        shift = common_shift(solids["low"][placed] - low, solids["high"][placed] - high)
        shift = shift.clip(lag.clip(max=0), lag.clip(min=0))
        solids["low"][placed], solids["high"][placed] = low + shift, high + shift
    # Of two nodes that show one table, the older carries what is on it.
    nodes: dict[int | None, int] = {rows[row].id: ids[row] for row in reversed(rows)}
    return {ids[row]: None if each.inside else nodes.get(each.on) for row, each in rows.items()}


def _is_anothers_top(contents: Contents, landmark: Landmark, height: float) -> bool:
    """One view may take a table's top for that of a chair at it, or of a keyboard on it."""
    if isnan(height) or landmark.label in TABLES:
        return False
    x, y = landmark.box[:2].tolist()
    return any(
        abs(level.height - height) < SAME_HEIGHT
        and level.owner not in (None, landmark.id, landmark.part_of)
        and level.inset(x, y) > -landmark.box[4] / 2
        for level in contents.level_index.near(around(x, y, 0.5))
    )
