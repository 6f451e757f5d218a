# What one camera image shows: objects, and the relations between them.
# An empty graph means "I see nothing". A frame that could not be processed publishes no graph.

# The stamp and frame of the image, not the time of publishing.
std_msgs/Header header

# Size of the source image in pixels. Boxes refer to it.
uint32 width
uint32 height

# Node ids are comparable only within one camera and one epoch. The epoch changes on every reset
# and restart: drop the ids that you hold when it does. 0 means that tracking is off.
uint64 epoch

SceneNode[] nodes
SceneEdge[] edges

# What changed since this camera's previous graph.
SceneEvent[] events
