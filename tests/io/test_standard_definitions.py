import pytest

from sgg_perception.io.bags import typestore

# Of the packages' own definitions: vision_msgs 4.0.0 and 4.1.1, and moveit_msgs 2.2.1 and 2.6.0.
HASHES = {
    "vision_msgs/msg/Detection2DArray": (
        "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
    ),
    "vision_msgs/msg/Detection3DArray": (
        "793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018"
    ),
    "moveit_msgs/msg/CollisionObject": (
        "74b0acd6d56be032bf4f764b2c2633f50588b5fb2bd71e97206c59052747cf7e"
    ),
    "moveit_msgs/msg/AttachedCollisionObject": (
        "7fdfe7951a33a857f20fc42c9ed410a38d06dd0c209ac774ecea746dc487dc41"
    ),
}


@pytest.mark.parametrize("name", HASHES)
def test_each_type_has_its_official_hash(name):
    assert typestore().hash_rihs01(name) == f"RIHS01_{HASHES[name]}"
