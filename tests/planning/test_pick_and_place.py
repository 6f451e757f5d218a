"""Plans come from pyperplan. It is under the GPL, so it is only ever run as a separate program."""

import shutil
import subprocess
from dataclasses import replace

import pytest

from sgg_perception.errors import InputError
from sgg_perception.planning import DOMAIN, Filter, to_problem
from tests.planning.places import HOSTILE_LABELS, PHOTO, ROOM, WITH_HANDLES, table, thing, world


@pytest.fixture
def plan(tmp_path):
    if not shutil.which("pyperplan"):
        pytest.skip("pyperplan is not installed")

    def solve(problem):
        """The steps as action, item and base, with ids for objects. None if there is no plan."""
        (tmp_path / "domain.pddl").write_text(DOMAIN)
        (tmp_path / "problem.pddl").write_text(str(problem))
        command = ["pyperplan", "-s", "gbf", "-H", "hff", "domain.pddl", "problem.pddl"]
        subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
        if not (solution := tmp_path / "problem.pddl.soln").exists():
            return None
        steps = (line.strip("()").split()[:3] for line in solution.read_text().splitlines())
        return [tuple(problem.objects.get(word, word) for word in step) for step in steps]

    return solve


def carry_out(steps, state):
    """Where each moved object ends. It fails at a step that one gripper could not take."""
    bases = {each.id: each.on for each in state.objects}
    held = next((each.id for each in state.objects if each.status == "held"), None)
    moved = {}
    for action, item, base in steps:
        if action == "place":
            assert held == item
            held, bases[item], moved[item] = None, base, base
        else:
            assert held is None and item not in bases.values()
            held, bases[item], moved[item] = item, None, "gripper"
    return moved


def test_a_planner_clears_the_real_kitchen_table(kitchen, plan):
    state, _ = kitchen
    objects = {each.id: each for each in state.objects}
    top = max((e for e in state.objects if e.label == "dining table"), key=lambda e: e.size[0])
    problem = to_problem(state, clear=top.id)
    moved = carry_out(plan(problem), state)

    assert set(moved.values()) == {"floor"}
    assert {e.id for e in state.objects if e.on == top.id} <= {*moved, *problem.left_behind}
    assert len(problem.left_behind) < len(moved)
    assert "cup" in {objects[each].label for each in moved}
    for each in map(objects.get, moved):  # The real top is 2.2 x 0.9 m, at a height of 0.73 m.
        x, y, z = each.position
        assert -1.05 < x < 1.35 and 1.1 < y < 2.2 and 0.68 < z - each.size[2] / 2 < 0.9, each


def test_stacks_are_taken_down_from_the_top_and_nothing_else_moves(plan):
    steps = plan(to_problem(ROOM, clear="table", onto="surface2"))
    assert carry_out(steps, ROOM) == dict.fromkeys(range(2, 7), "surface2")


@pytest.mark.parametrize("only", [Filter(), Filter(min_score=0.5), Filter(labels="chair")])
def test_all_that_lies_on_an_item_goes_first_whatever_the_filter(plan, only):
    moved = carry_out(plan(to_problem(ROOM, fetch="book", only=only)), ROOM)
    assert moved.keys() == {2, 3, 4} and moved[2] == "gripper"


def test_a_filter_chooses_what_is_cleared():
    assert to_problem(ROOM, clear=1, only=Filter(labels="mug")).goal == ["(on cup_3 floor)"]
    assert to_problem(ROOM, clear="surface2", onto=1).goal == ["(on bottle_8 dining_table_1)"]


def test_what_is_held_is_put_down_first(plan):
    state = replace(ROOM, objects=(*ROOM.objects, thing(10, "spoon", status="held")))
    problem = to_problem(state, put={"bottle": "table"}, only=Filter(labels="bottle"))
    assert "(holding spoon_10)" in problem.facts and "(hand_empty)" not in problem.facts
    moved = carry_out(plan(problem), state)
    assert moved.keys() == {8, 10} and moved[8] == 1


def test_what_cannot_be_moved_is_left_behind_and_named(plan):
    state = world(
        table(1),
        thing(2, "cat", 1),
        thing(3, "unknown", 1, size=(0.8, 0.3, 0.3)),
        thing(4, "cup", 3),
        thing(5, "book", 1),
        thing(6, "tv", 5),
        thing(7, "cup", 1),
    )
    problem = to_problem(state, clear=1)
    assert sorted(problem.left_behind) == [2, 3, 5, 6]
    assert carry_out(plan(problem), state) == {7: "floor"}
    assert 3 not in to_problem(state, clear=1, longest_item=1).left_behind


def test_a_handle_is_no_load():
    problem = to_problem(WITH_HANDLES, clear="table")
    assert "(clear cup_3)" in problem.facts and not problem.left_behind


def test_a_photograph_can_be_planned_in(plan):
    assert plan(to_problem(PHOTO, fetch="mug")) == [("pick", 1, 0)]


def test_no_label_changes_the_problem(plan):
    things = (thing(n, label, 1) for n, label in enumerate((*HOSTILE_LABELS, "surface2", "n1"), 2))
    state = world(table(1), *things)
    moved = carry_out(plan(to_problem(state, clear=1)), state)
    assert moved == dict.fromkeys(range(2, len(state.objects) + 1), "floor")


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        ({"fetch": "zebra"}, "no object is called 'zebra'"),
        ({"fetch": ""}, r"9 objects are called '': give one's id \(1, 2,"),
        ({"fetch": "chair"}, "no chair is ever picked up"),
        ({"fetch": "clock"}, "nothing has been seen to support it"),
        ({"fetch": "book", "longest_item": 0.2}, "0.30 m long"),
        ({"fetch": "book", "longest_item": 0}, "over 0"),
        ({"put": {"cup": "chair"}}, "no fixed, level top"),
        ({"clear": "table", "onto": 1}, "onto itself"),
    ],
)
def test_a_goal_that_no_plan_can_reach_is_refused(goal, cause):
    with pytest.raises(InputError, match=cause):
        to_problem(ROOM, **goal)
