# The objects and surfaces that all cameras have seen.

# The stamp of the latest image that went into it, and target_frame.
std_msgs/Header header
# Those that are present or held.
WorldObject[] objects
WorldSurface[] surfaces
