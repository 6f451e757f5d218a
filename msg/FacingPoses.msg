# The best pose from which to face each object of the world. One that has none is left out.

std_msgs/Header header
FacingPose[] poses
