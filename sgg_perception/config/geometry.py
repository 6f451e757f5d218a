"""Settings of the relations drawn from boxes."""

from typing import Literal

from sgg_perception.config.base import Settings, setting


class GeometrySettings(Settings):
    """Geometric relations"""

    near_rule: Literal["symmetric", "paper"] = setting(
        "symmetric",
        "Near, in the image, means centroids closer than both half-diagonals together "
        "(`symmetric`) or than the subject's alone (`paper`).",
        live=True,
    )
    refine_relations: bool = setting(
        True, "Let the boxes overrule model relations that they contradict.", live=True
    )
    max_geometric_edges: int = setting(
        1000,
        "The most geometric edges of each basis, nearest pairs first. 0 turns them off.",
        live=True,
        ge=0,
        le=100_000,
    )
