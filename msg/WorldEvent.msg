# One change in the world.

string APPEARED=appeared
string MOVED=moved
string RENAMED=renamed
# Its place was seen empty.
string GONE=gone
# It is the same object as `into`, under whose id it goes on.
string MERGED=merged
string REMOVED=removed
string HELD=held
string PUT_DOWN=put_down
string kind

std_msgs/Header header
uint32 object_id
string label
geometry_msgs/Point position
uint32 into
