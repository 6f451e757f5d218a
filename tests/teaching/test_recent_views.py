import numpy as np

from sgg_perception import Frame, Node, SceneGraph
from sgg_perception.teaching.recent_views import RecentViews


def test_views_are_some_time_apart_of_one_epoch_and_safe_from_a_reused_buffer():
    recent, buffer = RecentViews(), np.zeros((8, 8, 3), np.uint8)

    def show(tenths, epoch=1, visible=True):
        buffer[:], stamp = tenths, tenths * 10**8
        node = Node(7, "unknown", 1, (0, 0, 4, 4), visible=visible, last_seen_ns=stamp)
        graph = SceneGraph(8, 8, (node,), stamp_ns=stamp, epoch=epoch)
        recent.add(Frame(buffer, stamp, stream="camera"), graph)
        return [frame.rgb[0, 0, 0] for frame, _ in recent.of("camera", 7)]

    assert [show(tenths, visible=tenths != 10) for tenths in range(18)][-1] == [5, 15, 17]
    assert show(18, epoch=2) == [18]


def test_frames_without_stamps_give_views_too():
    recent, buffer = RecentViews(), np.zeros((8, 8, 3), np.uint8)
    for number in range(40):
        buffer[:] = number
        graph = SceneGraph(8, 8, (Node(7, "unknown", 1, (0, 0, 4, 4)),), epoch=1)
        recent.add(Frame(buffer, stream="camera"), graph)
    buffer[:] = 99
    assert [frame.rgb[0, 0, 0] for frame, _ in recent.of("camera", 7)] == [0, 30, 39]
