# One change in a camera's scene.

string APPEARED=appeared
# The object's place was seen, and is empty.
string GONE=gone
# The object has not been seen for too long. It may well still be there.
string LOST=lost
string RELATION_ADDED=relation_added
string RELATION_REMOVED=relation_removed
string kind

# The stamp, frame and epoch of the graph that first shows the change.
std_msgs/Header header
uint64 epoch

uint32 subject_id
string subject_label

# Only for relation events.
string predicate
uint32 object_id
string object_label
string basis
