# One object of the world. One that is held or gone has the box of its last place.

# It lasts across cameras and, with world_file, across restarts. Ids start at 1.
uint32 id
string label
bool unknown

# The centre of its upright box, and the box's length, width and height in metres.
geometry_msgs/Point position
geometry_msgs/Vector3 size
# The direction of its length, in radians about z.
float64 yaw
# The corners of the box, anticlockwise. z is that of its underside.
geometry_msgs/Point[] footprint

# The object that supports it, or 0. With `inside` it is in that object, not on top of it.
uint32 on
bool inside
# The surface that it stands on directly, or 0.
uint32 surface
# The object whose door, drawer or handle it is, or 0.
uint32 part_of

string colour

string PRESENT=present
string HELD=held
# Its place was seen empty.
string GONE=gone
string status
# In 0-1, that it is there now.
float64 confidence

builtin_interfaces/Time first_seen
builtin_interfaces/Time last_seen
