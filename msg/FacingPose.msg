# Where a robot can stand to face an object.

uint32 object_id
# On the floor, with x towards the object. It can be the goal of Nav2's NavigateToPose as it is.
geometry_msgs/PoseStamped pose
# Metres from there to the nearest point of the object's footprint.
float64 distance
# False where the floor has not been seen, so that the place may lie in a wall.
bool floor_seen
