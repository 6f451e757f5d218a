"""Small worlds as plain values."""

from sgg_perception.world_state import WorldObject, WorldState, WorldSurface


def thing(number, label, position, size, yaw=0.0, status="present", on=None):
    unknown = label == "unknown"
    return WorldObject(
        number, label, unknown, position, size, yaw, (), on, False, None, "red", status, 0.9, 0, 0
    )


def surface(number, height, owner=None, is_floor=False, x=(-0.8, 0.8), y=(-0.4, 0.4)):
    polygon = (x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])
    return WorldSurface(number, height, owner, is_floor, polygon)


def state(*things):
    objects = tuple(each for each in things if isinstance(each, WorldObject))
    return WorldState("map", 5, objects, tuple(each for each in things if each not in objects))


TABLE = thing(1, "dining table", (0, 0, 0.73), (1.6, 0.8, 0.04))
MUG = thing(2, "cup", (0.2, 0.1, 0.8), (0.12, 0.08, 0.1), yaw=0.5, on=1)
FLOOR, TOP = surface(1, 0.0, is_floor=True, x=(-3, 3), y=(-3, 3)), surface(2, 0.75, owner=1)
