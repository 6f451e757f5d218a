import os

from sgg_perception.offline.child_process import call_apart


def test_a_child_gets_only_its_share_of_the_cores():
    assert call_apart(os.getenv, "OMP_NUM_THREADS", threads=3) == "3"
