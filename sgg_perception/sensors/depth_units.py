"""From a depth image's values to metres."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.errors import InputError

_MILLIMETRE = 0.001
_SATURATED = 65535
_SAMPLES_A_SIDE = 24
# Bounds on the nearest things in view. No depth camera sees nothing within 250 m, or anything
# within 15 mm. Between the bounds, a high drone and a camera that counts centimetres look alike.
_SURELY_METRES, _LIKELY_METRES, _SURELY_MILLIMETRES = 15.0, 40.0, 250.0


class DepthUnit:
    """One stream's unit: REP 118's, unless `depth_scale` or the values say otherwise."""

    def __init__(self, depth_scale: float) -> None:
        self._stated = depth_scale
        self._inferred = 0.0

    @property
    def warning(self) -> str:
        if self._inferred != _MILLIMETRE:
            return ""
        return "float depth is taken as millimetres, by its values: set depth_scale to confirm it"

    def metres(self, values: NDArray[Any]) -> NDArray[np.float32]:
        """0 where there is no reading. Raises `InputError` if the unit cannot be told."""
        if values.dtype.kind == "f":
            depth = np.where((values > 0) & (values < np.inf), values, 0).astype(
                np.float32, copy=False
            )
            scale = self.scale_of(depth)
            return depth if scale == 1 else depth * np.float32(scale)
        depth = np.divide(values, 1 / (self._stated or _MILLIMETRE), dtype=np.float32)
        if values.dtype.kind == "i" or values.max() >= _SATURATED:
            depth[(values < 0) | (values == _SATURATED)] = 0
        return np.asarray(depth)

    def scale_of(self, distances: NDArray[Any]) -> float:
        """Metres for each unit of these floats."""
        if self._stated:
            return self._stated
        rows, columns = (max(1, side // _SAMPLES_A_SIDE) for side in distances.shape)
        readings = distances[::rows, ::columns]
        if not (readings > 0).any():
            readings = distances
        readings = np.sort(readings[(readings > 0) & (readings < np.inf)])
        nearest = float(readings[len(readings) // 20]) if len(readings) else None
        if nearest is None:
            return 1.0
        if nearest < (_SURELY_METRES if self._inferred else _LIKELY_METRES):
            self._inferred = 1.0
        elif not self._inferred:
            if nearest < _SURELY_MILLIMETRES:
                raise InputError(
                    f"the nearest depth readings are about {nearest:.0f}, which may not be metres: "
                    "set depth_scale to 1 for metres, 0.01 for centimetres or 0.001 for millimetres"
                )
            self._inferred = _MILLIMETRE
        return self._inferred
