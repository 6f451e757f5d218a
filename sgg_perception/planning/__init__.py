"""A graph in the forms that planners use."""
