"""Settings of the open-set inference, and of what is published from its result."""

from typing import Literal

from pydantic import field_validator

from sgg_perception.config.base import Settings, setting
from sgg_perception.spelling import composed

Method = Literal["none", "threshold", "energy", "initial", "simple", "full"]


class OpenSetSettings(Settings):
    """Open-set inference"""

    method: Method = setting("full", "How unknown objects are told from known ones.", live=True)
    foreground_scale: float = setting(
        0.3, "The starting belief that a region is an object (a).", live=True, ge=0.0, le=1.0
    )
    unknown_scale: float = setting(
        0.5, "The weight of the unknown class (t).", live=True, ge=0.001, le=1.0
    )
    iterations: int = setting(20, "Updates made by `simple` and `full`.", live=True, ge=0, le=1600)
    energy_threshold: float = setting(
        -10.0, "`energy` calls a region unknown above this.", live=True, ge=-100.0, le=100.0
    )

    @property
    def weighs_background(self) -> bool:
        """Whether the method infers `q`. The others only apply a rule to the model's classes."""
        return self.method in ("initial", "simple", "full")


class PublishSettings(Settings):
    """What is published"""

    known_threshold: float = setting(
        0.24, "The least confidence of a known object or a fixture.", live=True, ge=0.0, le=1.0
    )
    unknown_threshold: float = setting(
        0.29, "The least confidence of an unknown object.", live=True, ge=0.0, le=1.0
    )
    depth_evidence: float = setting(
        30.0,
        "How many times better the odds of a doubtful object are, once depth shows it standing "
        "free on a level surface. 1 turns this off.",
        live=True,
        ge=1.0,
        le=1000.0,
    )
    relation_threshold: float = setting(
        0.3, "The least score of a relation from the model.", live=True, ge=0.0, le=1.0
    )
    calibrated: bool = setting(
        True, "Off scores nodes as the open-set method ranks them, for research.", live=True
    )
    known_calibration: tuple[float, ...] = setting(
        (-2.162, 0.605, 1.088, 1.976, -1.798, 0.754),
        "Weights of a known object's confidence, from `sgg tune`.",
        live=True,
        min_length=6,
        max_length=6,
    )
    unknown_calibration: tuple[float, ...] = setting(
        (-1.488, 0.0, 2.093, 1.437, -2.909, 0.926),
        "Weights of an unknown object's confidence, from `sgg tune`.",
        live=True,
        min_length=6,
        max_length=6,
    )
    fixture_calibration: tuple[float, ...] = setting(
        (-0.811, 0.775, 2.051, 0.25, -0.574, 2.232),
        "Weights of a fixture's confidence, from `sgg tune`.",
        live=True,
        min_length=6,
        max_length=6,
    )
    masks: bool = setting(
        False,
        "Give each visible node a `mask` in graph JSON, and write images of ids into output bags.",
        live=True,
    )
    classes: tuple[str, ...] = setting(
        (), "Publish only these labels (`unknown` is one). Empty publishes all.", live=True
    )
    ignore_classes: tuple[str, ...] = setting((), "Never publish these labels.", live=True)
    min_box_size: float = setting(
        0.0, "The least long side of a box, in source pixels.", live=True, ge=0.0, le=1e5
    )
    max_box_share: float = setting(
        1.0, "The largest share of the image that a box may cover.", live=True, ge=0.0, le=1.0
    )
    ignore_mask: str = setting(
        "",
        "An image, white where the robot sees its own body. Boxes mostly on white are dropped.",
        live=True,
    )

    @field_validator("classes", "ignore_classes")
    @classmethod
    def _compose_accents(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(composed, labels))

    def threshold(self, unknown: bool, source: str = "model") -> float:
        """The confidence that a node needs. Only the model's own labels have one each."""
        if source != "model":
            return min(self.known_threshold, self.unknown_threshold)
        return self.unknown_threshold if unknown else self.known_threshold
