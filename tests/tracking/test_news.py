import numpy as np

from sgg_perception.graph import Node
from sgg_perception.tracking.news import News
from tests.world.rooms import BOX, MUG, ROOM, Room, moved

RELATION = (1, "next_to", 2)


def told(news, now, camera_x, published, label="cup", x=0):
    pose = np.eye(4)
    pose[0, 3] = camera_x
    nodes = [Node(1, label, 1, (0, 0, 1, 1), position=(x, 0, 0)), Node(2, "cup", 1, (0, 0, 1, 1))]
    news.watch(pose, nodes, now)
    return news.about(published)


def test_what_changes_while_the_camera_moves_is_told_once_it_has_stopped():
    news = News(lingering=3)
    assert told(news, 0, 0, {RELATION}) == [(RELATION, True)]
    assert told(news, 1, 0.1, set()) == told(news, 3, 0.1, set()) == []
    assert told(news, 5, 0.11, set()) == [(RELATION, False)]


def test_a_person_who_walks_is_news_and_one_who_sits_is_not():
    for speed, expected in (0.5, [(RELATION, True)]), (0.05, []):
        news = News(lingering=3)
        for now in range(3):
            told(news, now, now, set(), "person", speed * now)
        assert told(news, 3, 3, {RELATION}, "person", speed * 3) == expected


def test_a_walk_round_a_table_gives_no_events_until_something_moves():
    room, events = Room(), []
    room.watch([*ROOM, MUG, BOX], 7, {"eye": (0, 0.2, 1.6)})
    edges = {edge[:3] for edge in room.graphs["eye"].edges}
    for angle in np.arange(0.1, 1.5, 0.1):
        eye = {"eye": (1.3 * np.sin(angle), 1.5 - 1.3 * np.cos(angle), 1.6)}
        room.watch([*ROOM, MUG, BOX], 1, eye)
        events += room.graphs["eye"].events
    assert edges - {edge[:3] for edge in room.graphs["eye"].edges} and events == []
    for _ in range(5):
        room.watch([*ROOM, moved(MUG, 0.3, 1.25), BOX], 1, eye)
        events += room.graphs["eye"].events
    assert ("relation_added", "near", "metric") in {(e.kind, e.predicate, e.basis) for e in events}
