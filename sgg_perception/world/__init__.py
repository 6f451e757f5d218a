"""The objects and level surfaces of a place, from all cameras and for good."""
