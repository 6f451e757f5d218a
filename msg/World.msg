# The objects and surfaces that all cameras have seen.

# The stamp of the latest image that went into it, and target_frame.
std_msgs/Header header
# Those that are present or held, and no part of another.
WorldObject[] objects
WorldSurface[] surfaces
# The doors, drawers and handles of those objects.
WorldObject[] parts
