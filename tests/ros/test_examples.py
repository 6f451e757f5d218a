from examples.planner import Planner
from tests.ros.support import picture, set_parameter


def test_the_example_planner_keeps_clear_of_an_unknown_object(live, capsys):
    planner = Planner(namespace=live.namespace)
    live.add_node(planner)
    set_parameter(live, "use_sim_time", False)  # by its answer, the node has found the planner

    ids = {node.label: node.id for node in live.show(picture()).nodes}
    said = []
    live.wait_until(lambda: said.extend(capsys.readouterr().out.splitlines()) or len(said) == 3)
    assert planner.avoided == {ids["unknown"]}
    place = f"unknown #{ids['unknown']} appeared on dining table #{ids['dining table']}"
    assert any(place in line and "keep clear" in line for line in said)


def test_a_planner_that_starts_late_learns_what_is_there_already(live):
    graph = live.show(picture())
    planner = Planner(namespace=live.namespace)
    assert planner.avoided == {node.id for node in graph.nodes if node.unknown} != set()
    assert planner.epoch == graph.epoch
