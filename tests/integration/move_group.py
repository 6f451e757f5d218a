"""A model of what MoveIt's planning scene does with the two topics. It asserts where that errs."""


class MoveGroup:
    def __init__(self):
        self.world, self.attached = {}, {}
        self.needless_removals = 0
        """MoveIt logs a warning for each."""

    def hear(self, message):
        if hasattr(message, "link_name"):
            self._attach(message, message.object)
        elif message.operation == message.ADD:
            assert message.id not in self.attached, "it would collide with itself"
            self.world[message.id] = checked(message)
        else:
            assert message.operation == message.REMOVE
            assert message.id, "it would clear the whole scene"
            self.needless_removals += self.world.pop(message.id, None) is None

    def _attach(self, message, body):
        if body.operation == body.ADD:
            assert message.link_name
            checked(body)
            self.world.pop(body.id, None)
            self.attached[body.id] = message
        else:
            attached = self.attached.pop(body.id)
            assert message.link_name in ("", attached.link_name)
            self.world.setdefault(body.id, attached.object)


def checked(body):
    (box,), (offset,) = body.primitives, body.primitive_poses
    assert body.id and body.header.frame_id == "map"
    assert box.type == box.BOX and len(box.dimensions) == 3 and min(box.dimensions) > 0
    assert offset.orientation.w == 1 and offset.position.z == 0
    return body


def ends(body):
    """Its underside and its top."""
    middle, height = body.pose.position.z, body.primitives[0].dimensions[2]
    return middle - height / 2, middle + height / 2
