import numpy as np

from sgg_perception import Config
from sgg_perception.teaching.leave_out import left_out_names, verdicts
from sgg_perception.teaching.store import Example

AXES = np.eye(8)


def example(label, axis, **more):
    return Example(label=label, model="m", appearance=AXES[axis].tolist(), **more)


def check(examples):
    names = left_out_names(examples, "m", "", Config())
    return list(verdicts(examples, names, {one.label for one in examples}))


def test_an_example_is_not_found_by_itself_and_confusions_are_named():
    plugs = [example("plug", 1), example("plug", 1)]
    stray = Example(label="charger", model="m", appearance=(AXES[1] + 0.5 * AXES[5]).tolist())
    chargers = [example("charger", 0), example("charger", 0), stray, example("charger", 2)]
    assert check([*chargers, *plugs, example("dock", 3), example("dock", 4, role="not")]) == [
        "charger: 4 examples. When each is left out, 2 of 4 are found. 1 is taken for plug.",
        "dock: 1 example and 1 negative example. "
        "One example cannot be checked: teach more, from other sides.",
        "plug: 2 examples. When each is left out, 2 of 2 are found. "
        "It is given to 1 of the examples of charger.",
    ]


def test_an_example_that_would_be_named_but_not_published_is_not_found():
    near = (0.6 * AXES[0] + 0.8 * AXES[1]).tolist()
    faint = Example(label="dock", model="m", appearance=near, confidence=0)
    assert left_out_names([example("dock", 0), faint], "m", "", Config()) == ["dock", ""]
