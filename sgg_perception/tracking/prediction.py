"""Where each track's box will be: a constant velocity on top of the camera's motion."""

from __future__ import annotations

import numpy as np

from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import centres
from sgg_perception.tracking.clock import DEADLINE, Tick
from sgg_perception.tracking.motion import Motion
from sgg_perception.tracking.state import projected_boxes, sides

_VELOCITY_SECONDS = 0.4
"""The time over which a velocity is averaged."""
_LONGEST_STEP = 0.3
"""A velocity says nothing of a frame that is more seconds away."""
_COASTING_SPEED, _MOVING_SPEED = 0.5, 1.5
"""In box sides a second: what coasts on while it is missed, and what counts as moving."""
_LEAD = 0.5
"""The front of a coasting box runs ahead by this share of its speed."""
_SETTLING_SECONDS = 2 * DEADLINE


def predict(
    state: Array, motion: Motion, camera: DepthCamera | None, tick: Tick, is_recent: Array
) -> None:
    """Carry each box into this frame."""
    unseen_for = tick.now - tick.step - state["seen_at"]
    speed = np.hypot(*state["velocity"].T)
    coasts = is_recent & (speed > _COASTING_SPEED * sides(state["box"]).min(1))
    state["velocity"][~is_recent] = 0
    at_rest = motion.apply(state["box"])
    state["carried"] += abs(at_rest - state["box"]).max(1, initial=0)
    drift = state["velocity"] * min(tick.step, _LONGEST_STEP)
    # It went out of sight front first, so the front is further on than its last box says.
    lead = drift * (coasts & (unseen_for > 1e-6))[:, None] * _LEAD
    state["box"] = at_rest + np.hstack([drift + lead.clip(max=0), drift + lead.clip(min=0)])
    if camera is not None:
        # The picture's motion adds up errors, so the pose takes over from it.
        is_stale = ((unseen_for > DEADLINE) & ~coasts) | (motion.kind == "cut")
        rows = is_stale & state["solid"]["valid"]
        state["box"][rows] = projected_boxes(state[rows], camera)


def update_velocity(old: Array, new: Array, is_anchored: bool, tick: Tick) -> None:
    """Give the `new` states of tracks their velocities, from the `old` that were predicted."""
    shift = common_shift(*np.hsplit(new["box"] - old["box"], 2))
    seconds = np.maximum(tick.now - old["seen_at"], tick.step) + _VELOCITY_SECONDS
    new["velocity"] = old["velocity"] + shift / seconds[:, None]
    is_moving = np.hypot(*new["velocity"].T) > _MOVING_SPEED * sides(new["box"]).max(1)
    if is_anchored:  # Parallax moves a box too, but not its place.
        travel = np.linalg.norm(centres(new["solid"]) - centres(old["solid"]), axis=1)
        is_placed = old["solid"]["valid"] & new["solid"]["valid"]
        is_moving &= ~is_placed | (travel > new["face"].max(1) * tick.step)
    new["moving_until"] = np.where(is_moving, tick.now + _SETTLING_SECONDS, old["moving_until"])


def common_shift(first: Array, second: Array) -> Array:
    """Only what both sides of a box agree on is motion: one side moves as it is covered."""
    return np.asarray(np.where(abs(first) < abs(second), first, second) * (first * second > 0))


def teleport(state: Array, rows: Array, boxes: Array, tick: Tick) -> None:
    """Put tracks that were found again elsewhere at their new boxes, with no velocity or place."""
    state["box"][rows], state["velocity"][rows] = boxes, 0
    state["solid"]["valid"][rows] = False
    state["moving_until"][rows] = tick.now + _SETTLING_SECONDS
