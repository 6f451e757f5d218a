"""A graph and the world in the forms that planners use."""

from sgg_perception.planning.compact_view import describe
from sgg_perception.planning.filtering import Filter
from sgg_perception.planning.formats import to_networkx, to_pddl, to_sentences
from sgg_perception.planning.pick_and_place import DOMAIN, to_problem
from sgg_perception.planning.query import Match, find, find_nodes
from sgg_perception.planning.world_formats import world_to_json, world_to_pddl, world_to_sentences

__all__ = [
    "DOMAIN",
    "Filter",
    "Match",
    "describe",
    "find",
    "find_nodes",
    "to_networkx",
    "to_pddl",
    "to_problem",
    "to_sentences",
    "world_to_json",
    "world_to_pddl",
    "world_to_sentences",
]
