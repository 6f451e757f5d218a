# Where something can be put down.

# On the surface, under the middle of the footprint.
geometry_msgs/Point position
uint32 surface
# Metres from there to the nearest edge, obstacle or unseen spot.
float64 clearance
