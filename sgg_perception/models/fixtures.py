"""The parts of a building that the default model names."""

FIXTURE_GROUPS = (
    ("door", "cabinet door"),
    ("handle",),
    ("window", "cabinet", "counter", "shelf", "curtain", "blinds", "mirror", "bathtub"),
)
"""A handle lies within a door, and a door within a cabinet, so each group is found on its own."""

FIXTURES = tuple(name for group in FIXTURE_GROUPS for name in group)
