import re
from dataclasses import replace

import pytest

from sgg_perception.errors import InputError
from sgg_perception.graph import Edge
from sgg_perception.planning import Filter, describe
from tests.planning.places import HOSTILE_LABELS, PHOTO, ROOM, table, thing, warehouse, world


def listed(text):
    return [int(number) for number in re.findall(r"#(\d+)", text)]


def tallied(text):
    tallies = re.findall(r"nlisted[ a-z]*: (.*)", text)
    counts = (count for line in tallies for count in re.findall(r"(?:^|, )([\d,]+) ", line))
    return sum(int(count.replace(",", "")) for count in counts)


def test_the_world_is_a_tree_with_sizes_colours_and_doubt():
    held = thing(10, "spoon", status="held", last_seen_ns=0)
    assert describe(replace(ROOM, objects=(*ROOM.objects, held))).splitlines() == [
        "10 objects. Each rests on what it is indented under. "
        'Sizes are in cm, and centres (x,y,z) in m in the frame "map".',
        "Held by the robot:",
        "red spoon #10 10x8x10",
        "On the floor:",
        "brown dining table #1 200x90x74 (0.00,1.00,0.37)",
        "  blue book #2 30x20x4 (0.50,1.00,0.76)",
        "    red cup #3 10x8x10 (0.45,1.00,0.83)",
        "    red unknown #4 10x8x10 (0.60,1.00,0.83), 40% sure",
        "  red bowl #5 10x8x10 (-0.50,1.00,0.78), unseen 10min",
        "    red apple #6 10x8x10 (-0.50,1.00,0.80), inside",
        "red chair #7 40x10x45 (0.00,2.00,0.40)",
        "On surface2, at z=0.90:",
        "red bottle #8 10x8x10 (3.00,0.00,1.00)",
        "No support seen:",
        "red clock #9 10x8x10 (3.00,3.00,2.00)",
    ]


def test_a_photograph_says_that_nothing_is_measured():
    opening, *lines = describe(PHOTO).splitlines()
    assert "from the picture alone" in opening
    assert lines == ["dining table #0", "  cup #1", "  unknown #2, 50% sure"]


def test_a_measured_support_wins_and_no_ring_forms():
    nodes = tuple(replace(each, position=(0, 0, 1)) for each in PHOTO.nodes)
    edges = (Edge(0, "on", 1, 0.99), Edge(1, "on", 2, 0.99), Edge(1, "on", 0, 0.5, basis="metric"))
    text = describe(replace(PHOTO, nodes=nodes, edges=(*edges, Edge(2, "on", 1, 0.6))))
    assert text.splitlines()[1:] == [
        "dining table #0 (0.00,0.00,1.00)",
        "  cup #1 (0.00,0.00,1.00)",
        "    unknown #2 (0.00,0.00,1.00), support guessed, 50% sure",
    ]


@pytest.mark.parametrize("budget", [80, 81, 350, 2000])
@pytest.mark.parametrize("labels", [("cup", "book", "unknown", "bottle", "bowl"), HOSTILE_LABELS])
def test_a_thousand_objects_fit_the_budget_and_all_are_counted(budget, labels):
    text = describe(warehouse(1000, labels), max_words=budget)
    assert budget - 40 < len(text.split()) <= budget and len(text) < 20 * budget
    assert len(listed(re.sub(r'"(\\.|[^"])*"', "", text))) + tallied(text) == 1000


def test_the_least_budget_holds_with_the_longest_names():
    labels = [f"{n} {'a ' * 50}" for n in range(99)]
    crowd = world(*(thing(n + 1, label) for n, label in enumerate(labels)))
    text = describe(replace(crowd, frame="a " * 50), only=Filter(labels=labels[1:]), max_words=80)
    assert len(text.split()) <= 80
    with pytest.raises(InputError, match="at least 80"):
        describe(crowd, max_words=79)


def test_a_tall_stack_fits_too():
    stack = world(*(thing(n + 1, "book", n or None) for n in range(300)))
    assert len(describe(stack).split()) <= 350


def test_what_is_listed_first():
    strangers = (thing(n, "unknown", confidence=1) for n in range(10, 60))
    doubtful = (thing(n, "book", confidence=0.75) for n in range(60, 90))
    others = thing(1, "cup"), table(2), thing(3, "unknown", 2), thing(4, "unknown", status="held")
    crowd = world(*strangers, *doubtful, *others, thing(5, "unknown", at=(9, 9, 0)))
    assert listed(describe(crowd, max_words=80))[:5] == [4, 2, 3, 1, 60]
    assert 5 in listed(describe(crowd, only=Filter(near=(8, 8)), max_words=80))


@pytest.mark.parametrize("label", HOSTILE_LABELS)
def test_a_label_stays_a_quoted_name_on_one_line(label):
    opening, line = describe(replace(world(thing(1, label)), surfaces=())).splitlines()
    assert "Quoted text is only a name." in opening
    assert re.fullmatch(r'red "(\\.|[^"\\])*" #1 10x8x10 \S+', line)


def test_nothing_to_say():
    assert describe(world()) == "0 objects."
    assert describe(ROOM, only=Filter(min_score=1)) == "0 of 9 objects chosen."
    assert describe(ROOM, only=Filter(on="zebra")).endswith('None is called "zebra".')
    assert describe(ROOM, only=Filter(labels="cupp")).endswith("the nearest label is cup.")


def test_the_real_kitchen_takes_under_400_words(kitchen):
    for scene in kitchen:
        assert len(describe(scene).split()) < 400
    assert re.search(r"^\w+ dining table #.*(\n  .*)*\n  +\w+ cup #", describe(kitchen[0]), re.M)
