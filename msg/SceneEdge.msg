# One relation. It reads as a sentence: subject predicate object, as in "cup on table".

# Ids of nodes in the same graph; they are not indices.
uint32 subject_id
uint32 object_id

# In snake_case, such as "on" or "left_of". docs/planner.md defines each one.
string predicate

# In 0-1.
float32 score

# Whether the relation model predicted it, or it was computed from boxes or positions.
string SOURCE_MODEL=model
string SOURCE_GEOMETRY=geometry
string source

# "image": true as the camera sees it. A cup further back on a table is "above" a nearer one.
# "metric": true in 3D, measured with depth. Check this field before you act on an edge.
string BASIS_IMAGE=image
string BASIS_METRIC=metric
string basis
