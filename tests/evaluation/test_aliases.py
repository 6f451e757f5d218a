import pytest

from sgg_perception.errors import InputError
from sgg_perception.evaluation.aliases import Names, read_aliases


@pytest.mark.parametrize(
    ("annotated", "said", "scored_as"),
    [
        (["In front of"], "in_front_of", "in_front_of"),
        (["on the left of"], "left_of", "on_the_left_of"),
        (["near"], "next_to", "near"),
        (["near", "next to"], "next_to", "next_to"),
        (["on", "on the top of"], "on the top of", "on_the_top_of"),
        (["on"], "sitting_on", "on"),
        (["sitting on"], "on", "on"),
    ],
)
def test_predicates_take_the_annotations_word(annotated, said, scored_as):
    assert Names([], annotated).predicate(said) == scored_as


def test_classes_take_the_models_word_or_are_unknown():
    names = Names(["couch", "dining table"])
    labels = ["Sofa", "dining-table", "cube"]
    assert list(map(names.open_label, labels)) == ["couch", "dining_table", "unknown"]


@pytest.mark.parametrize(
    "text",
    [
        "classes:\n  bottle: [Water Flask]\npredicates:\n  on: [atop, upon]\n",
        "\ufeffclasses:\r\n  bottle: water flask\r\npredicates:\r\n  on: atop, upon\r\n",
        '{"classes": {"bottle": ["water_flask"]}, "predicates": {"on": ["atop", "upon"]}}',
    ],
)
def test_a_users_table_merges_both_sides(tmp_path, text):
    (tmp_path / "names.yaml").write_text(text, encoding="utf-8")
    names = Names(["bottle"], ["atop", "upon"], read_aliases(tmp_path / "names.yaml"))
    assert names.open_label("water flask") == "bottle"
    assert {names.predicate(word) for word in ("on", "atop", "upon")} == names.predicates == {"on"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("on: [atop]", "sections"),
        ("predicates: [on]", "indented"),
        ("predicates: {on: [atop], above: [atop]}", "'atop' is given two meanings"),
        ("predicates:\n  on: [atop]\n  on: [upon]", "line 3 sets 'on' again"),
        ("predicates: {on: {a: b}}", "list of names"),
        ("predicates: {on: [", "line 1"),
        ("predicates: &a {on: *a}", "refers to itself"),
        pytest.param("[" * 5000, "deep", id="deep"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, text, message):
    (tmp_path / "names.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"names\.yaml: .*{message}"):
        read_aliases(tmp_path / "names.yaml")
