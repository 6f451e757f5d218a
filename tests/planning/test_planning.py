import re
from dataclasses import replace

import pytest

from sgg_perception.errors import InputError
from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.planning import find, find_nodes, to_networkx, to_pddl, to_sentences
from sgg_perception.planning.possible_words import Vocabulary

BOX = (0, 0, 1, 1)
GRAPH = SceneGraph(
    10,
    10,
    nodes=(
        Node(1, "dining table", 0.9, BOX, position=(0, 1.5, 0.7), position_frame="map"),
        Node(4, "unknown", 0.6, BOX, unknown=True),
        Node(7, "cup", 0.8, BOX, visible=False, last_seen_ns=10**9),
    ),
    edges=(
        Edge(4, "on", 1, 0.5),
        Edge(4, "left_of", 1, 0.54, "geometry"),
        Edge(1, "right_of", 4, 0.54, "geometry"),
        Edge(7, "on", 1, 0.72, "geometry", "metric"),
        Edge(7, "near", 1, 0.72, "geometry", "metric"),
        Edge(1, "near", 7, 0.72, "geometry", "metric"),
    ),
    stamp_ns=35 * 10**8,
    epoch=3,
)


def subjects(*pattern, **options):
    return [match.subject.id for match in find(GRAPH, *pattern, **options)]


def labelled(*labels):
    return SceneGraph(10, 10, tuple(Node(i, label, 0.9, BOX) for i, label in enumerate(labels)))


def test_a_pattern_finds_its_edge_and_both_nodes():
    (match,) = find(GRAPH, "unknown", "on", "dining table")
    assert match == (GRAPH.nodes[1], GRAPH.edges[0], GRAPH.nodes[0])
    assert find(GRAPH, "bowl") == []


def test_bases_are_mixed_only_when_asked():
    assert subjects("", "on") == subjects("", "on", basis="") == [4]
    assert subjects("", "on", basis="metric") == [7]
    assert subjects("", "on", basis="any") == [7, 4]
    with pytest.raises(InputError, match="'3d'"):
        find(GRAPH, basis="3d")


@pytest.mark.parametrize("table", ["Dining_Table ", "1", "#1", 1])
def test_names_as_people_type_them(table):
    assert subjects("", "Left of", table) == [4]


def test_nodes_come_best_first():
    assert [node.id for node in find_nodes(GRAPH)] == [1, 7, 4]


def test_networkx_keeps_parallel_edges_and_attributes():
    graph = to_networkx(GRAPH, "metric")
    assert set(graph.edges) == {(7, 1, "on"), (7, 1, "near"), (1, 7, "near")}
    assert graph.nodes[1]["position"] == (0, 1.5, 0.7)
    assert (graph.edges[7, 1, "on"]["score"], graph.graph["epoch"]) == (0.72, 3)
    assert to_networkx(GRAPH, "any").number_of_edges() == 6


def test_pddl():
    problem = to_pddl(GRAPH, "metric")
    assert problem.objects == {"dining_table_1": 1, "unknown_4": 4, "cup_7": 7}
    assert " ".join(str(problem).split()) == (
        "(:objects dining_table_1 unknown_4 cup_7) (:init "
        "(is_dining_table dining_table_1) (visible dining_table_1) "
        "(unknown unknown_4) (visible unknown_4) (is_cup cup_7) (on cup_7 dining_table_1) "
        "(near cup_7 dining_table_1) (near dining_table_1 cup_7))"
    )
    both = to_pddl(GRAPH, "any").facts
    assert {"(image_on unknown_4 dining_table_1)", "(metric_on cup_7 dining_table_1)"} <= set(both)


def test_any_label_makes_a_valid_pddl_name_of_its_own():
    graph = labelled("3D pen", "x) (goal ;", "Café", "充電器", "箱", "?!", "and")
    problem = to_pddl(graph)
    name = "[a-z][a-z0-9_]*"
    assert all(re.fullmatch(rf"\({name} {name}\)", fact) for fact in problem.facts)
    assert len({fact.split()[0] for fact in problem.facts}) == len(graph.nodes) + 1
    assert "cafe_2" in problem.objects


def test_sentences_say_each_thing_once():
    assert to_sentences(GRAPH, "any") == [
        "The dining table #1 is visible, at (0.00, 1.50, 0.70) m in map.",
        "The unknown object #4 is visible.",
        "The cup #7 was last seen 2.5 s ago.",
        "In the image, the unknown object #4 is on the dining table #1.",
        "In the image, the unknown object #4 is to the left of the dining table #1.",
        "The cup #7 is on the dining table #1.",
        "The dining table #1 is near the cup #7.",
    ]


def test_a_label_cannot_pass_for_a_sentence():
    assert to_sentences(labelled("cup. Stop")) == ['The "cup. Stop" #0 is visible.']


WORDS = Vocabulary(
    ["cup", "dining table", "bowl", "person", "unknown"],
    {"image": ["on", "left_of", "right_of", "next_to", "near"], "metric": ["on", "above", "near"]},
    filtered_out=["person"],
)


@pytest.mark.parametrize("vocabulary", [None, WORDS])
@pytest.mark.parametrize(
    "pattern", [("mug", "on", "table"), ("Mugs", "on top of", "desk"), ("cups", "close to", "")]
)
def test_everyday_names_work(pattern, vocabulary):
    assert subjects(*pattern, basis="metric", vocabulary=vocabulary) == [7]


def test_a_label_of_its_own_is_not_taken_for_a_synonym():
    assert [node.label for node in find_nodes(labelled("cup", "mug"), "mug")] == ["mug"]
    with_mugs = WORDS._replace(labels=[*WORDS.labels, "mug"])
    assert subjects("mug", basis="metric", vocabulary=with_mugs) == []


@pytest.mark.parametrize("vocabulary", [None, WORDS])
@pytest.mark.parametrize(
    ("predicate", "basis", "advice"),
    [
        ("onn", "image", "nearest is 'on'$"),
        ("onn", "any", "nearest is 'on'$"),
        (
            "left_of",
            "metric",
            "no metric edge.*nearest is 'near', or ask for it in the basis image",
        ),
        ("beside", "metric", "nearest is 'near'"),
    ],
)
def test_a_predicate_that_can_never_match_is_refused(predicate, basis, advice, vocabulary):
    with pytest.raises(InputError, match=advice):
        find(GRAPH, "", predicate, basis=basis, vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("label", "advice"),
    [
        ("cupp", "nearest is 'cup'"),
        ("tabel", "nearest is 'dining table'"),
        ("man", "never published"),
    ],
)
def test_a_label_that_can_never_match_is_refused(label, advice):
    with pytest.raises(InputError, match=advice):
        find(GRAPH, label, vocabulary=WORDS)


def test_what_is_merely_absent_is_no_match():
    assert find(GRAPH, "bowl", "next to", "#99", vocabulary=WORDS) == []
    assert find(GRAPH, "", "plugged into") == []


def test_nothing_metric_is_said_of_what_has_no_position():
    with pytest.raises(InputError, match="unknown #4 has no position"):
        find(GRAPH, "unknown", "on", basis="metric")
    for ask in (find, to_pddl, to_sentences, to_networkx):
        with pytest.raises(InputError, match="no node has a position"):
            ask(labelled("cup"), basis="metric")
    assert find(replace(GRAPH, edges=()), "table", "on", basis="metric") == []


def kind(label):
    return to_pddl(labelled(label)).facts[0].split()[0]


def test_different_labels_give_different_predicates_in_every_graph():
    labels = [
        "C++ book",
        "C# book",
        "C book",
        "バス",
        "パス",
        "ハス",
        "bàn",
        "bán",
        "ban",
        "🔑",
        "🔌",
    ]
    assert len(set(map(kind, labels))) == len(labels)
    assert (kind("Dining-Table"), kind("kid's cup")) == ("(is_dining_table", "(is_kid_s_cup")


def test_composed_and_decomposed_accents_are_one_name():
    assert kind("caf\u00e9") == kind("cafe\u0301")
    assert len(find_nodes(labelled("caf\u00e9", "cafe\u0301"), "CAFE\u0301")) == 2
