"""A graph in the forms that planners use."""

from sgg_perception.planning.formats import to_networkx, to_pddl, to_sentences
from sgg_perception.planning.query import Match, find, find_nodes

__all__ = ["Match", "find", "find_nodes", "to_networkx", "to_pddl", "to_sentences"]
