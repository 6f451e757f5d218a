# One object.

# Stays the same while the object is tracked, and is never reused within an epoch.
uint32 id

# A class name such as "cup", a taught name, "surface", or "unknown".
string label

# True for something that is an object, but of no class that the model knows or was taught.
bool unknown

# Confidence in 0-1 that the object is there and is what the label says. Threshold on this.
float32 score

# The open-set inference's beliefs, which sum to 1. They are evidence, not confidences: a lone,
# clearly seen cup has no relations to support it, and so a high p_background.
float32 p_known
float32 p_unknown
float32 p_background

# The known class that the object looks most like, also when it is unknown.
string nearest_class

# Where the label comes from.
string SOURCE_MODEL=model
string SOURCE_TAUGHT=taught
string SOURCE_SURFACE=surface
string source

# x0, y0, x1, y1 and the centre x, y, in pixels of the source image (x right, y down).
# For an object that is not visible, where it was last seen.
float32[4] box
float32[2] centroid

# Centre and axis-aligned size of the object's visible points, in metres in position_frame.
# They mean nothing unless has_position is true, which takes valid depth and a transform.
bool has_position
geometry_msgs/Point position
geometry_msgs/Vector3 size
string position_frame

# False for an object that is remembered but not seen in this image.
bool visible
builtin_interfaces/Time last_seen
