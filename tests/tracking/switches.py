"""How to switch off each of the tracker's mechanisms, for their tests and their benchmark."""

from unittest.mock import patch

import numpy as np

from sgg_perception.tracking import (
    association,
    motion,
    pose_check,
    pose_delay,
    prediction,
    presence,
    track,
    tracker,
)


def _set(owner, **values):
    return lambda: patch.multiple(owner, **values)


def _wrap(owner, name, wrapper):
    """`wrapper` gets the real function before its arguments."""
    real = getattr(owner, name)
    return _set(owner, **{name: lambda *arguments: wrapper(real, *arguments)})


def _without(flag):
    def look_for(real, state, *rest):
        return real(state, *rest)._replace(**{flag: np.zeros(len(state), bool)})

    return _wrap(tracker, "look_for", look_for)


def _as_if_whole(real, state, *rest):
    state["whole"] = True
    return real(state, *rest)


SWITCHES = {
    "camera motion": _set(motion.Motion, apply=lambda _, boxes: boxes.copy()),
    "corner matching": _set(motion, _by_corners=lambda *_: motion.Motion("cut")),
    "velocity": _set(prediction, _LONGEST_STEP=0),
    "velocity from both sides": _set(prediction, common_shift=lambda a, b: (a + b) / 2),
    "lead behind an occluder": _set(prediction, _LEAD=0),
    "prediction by the pose": _set(prediction, DEADLINE=np.inf),
    "buffered boxes": _set(tracker, _BUFFER=0, _BUFFER_A_SECOND=0),
    "label cue": _set(association, _LABEL_WEIGHT=0),
    "appearance cue": _set(association, _APPEARANCE_WEIGHT=0, _RIVAL_APPEARANCE_WEIGHT=0),
    "averaged appearance": _set(track, LOOK_SECONDS=1e-9),
    "colour cue": _set(association, _COLOUR_WEIGHT=0, _RIVAL_COLOUR_WEIGHT=0),
    "averaged colours": _set(tracker, LOOK_SECONDS=1e-9),
    "height cue": _set(association, _height_ratio=lambda *_: 1),
    "sure detections first": _wrap(
        association.Matcher, "by_place", lambda real, *given: real(*given[:-1], given[-1] | True)
    ),
    "colour veto": _set(association, OTHER_COLOUR=1e9),
    "depth veto": _wrap(
        association.Matcher,
        "_in_3d",
        lambda real, matcher, overlap, recent: real(matcher, overlap, np.ones_like(recent)),
    ),
    "nearness in 3D": _set(association, _CENTRE_OVERLAP=0),
    "truncated parts": _set(association, _PART_OVERLAP=0),
    "level surfaces": _set(association, _SAME_LEVEL=0),
    "re-identification": _set(association, _SIZE_RATIO=0),
    "no re-identification from behind": _set(tracker, _TAKEN_IOU=-1),
    "weak detections": _wrap(
        tracker.Tracker, "update", lambda real, own, seen, *rest: real(own, seen[seen.sure], *rest)
    ),
    "coasting in plain view": _without("unchanged"),
    "confirmation": _set(track, _CERTAIN_SCORE=0),
    "confirmation at first sight": _set(track, _CERTAIN_SCORE=2),
    "ending false tracks": _set(tracker, _MISSED_TO_SEEN=1e9),
    "ending doubles": _set(tracker, are_taken=lambda _, __, unseen, ___: unseen[unseen] & False),
    "fusing places": _set(tracker, fuse_places=lambda *_: None),
    "label votes": _set(track, _MAJORITY=0),
    "relabelling by appearance": _set(track, _OTHER_OBJECT=-2),
    "relabelling by score": _set(track, _FIRM_SCORE=2),
    "occlusion test": _set(presence, _OCCLUDED_SHARE=2),
    "no gone for slivers": _wrap(tracker, "look_for", _as_if_whole),
    "no gone for carried boxes": _set(presence, _CARRIED_SIDES=1e9),
    "allowance for drift": _set(pose_check, _DRIFT_SPEED=0),
    "following jumps": _set(pose_check.PoseCheck, _follow=lambda *_: (None, True)),
    "keyframes": _set(pose_check, _KEYFRAME_REACH=0),
    "auditing keyframes": _set(pose_check, _AUDIT_SECONDS=np.inf),
    "dropping stale keyframes": _set(pose_check, _STALE_SECONDS=np.inf),
    "pose delay": _set(pose_delay, _EVIDENCE=np.inf),
    "riding frames": _set(pose_check, _RIDING_TRAVEL=np.inf),
}
