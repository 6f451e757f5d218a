# A level surface: a table top, a counter, a shelf, a seat or the floor.

uint32 id
float64 height
# The object that it belongs to, or 0.
uint32 object_id
bool is_floor
# Its outline, anticlockwise, at `height`.
geometry_msgs/Point[] polygon
