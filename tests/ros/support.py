"""Pictures for the stand-in model, and the calls that the ros2 command line would make."""

import numpy as np
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from sgg_perception.io.messages import image_to_message
from sgg_perception.ros.message_types import TYPES
from tests.ros.importable.stand_ins import CUP, STRANGER, TABLE

PATCHES = "stand_ins.Patches"
IMAGE = "sensor_msgs/msg/Image"
OK, WARN, ERROR = range(3)
SECOND = 10**9
CUP_BOX, STRANGER_BOX, TABLE_BOX = (20, 40, 40, 70), (100, 45, 130, 70), (10, 68, 150, 110)
EVERYTHING = {"cup", "dining table", "unknown"}


def picture(patches=None, width=160, height=120, order=None):
    """By default, a cup and an unknown object on a table."""
    rgb = np.full((height, width, 3), 40, np.uint8)
    if patches is None:
        patches = {TABLE: TABLE_BOX, CUP: CUP_BOX, STRANGER: STRANGER_BOX}
    for colour, (x0, y0, x1, y1) in patches.items():
        rgb[y0:y1, x0:x1] = colour
    if order:
        rgb[0, 0] = order
    return rgb


def image(seconds, rgb=None, jpeg=False):
    rgb = picture() if rgb is None else rgb
    return image_to_message(rgb, round(seconds * SECOND), "camera", TYPES, jpeg=jpeg)


def labels(graph):
    return {node.label for node in graph.nodes if node.visible}


def listen(live, topic, type_name):
    """A list that fills with the topic's messages."""
    heard = []
    live.node.create_subscription(TYPES[type_name], topic, heard.append, 100)
    # Discovery keeps its order, so a node that answers a later client has found the subscription.
    set_parameter(live, "use_sim_time", False)
    return heard


def call(live, service_type, name, request):
    client = live.node.create_client(service_type, name)
    live.wait_until(client.service_is_ready, name)
    future = client.call_async(request)
    live.wait_until(future.done, f"an answer from {name}")
    live.node.destroy_client(client)
    return future.result()


def set_parameter(live, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return call(live, SetParameters, "sgg_node/set_parameters", request).results[0]


def change_state(live, label):
    request = ChangeState.Request()
    request.transition.label = label
    return call(live, ChangeState, "sgg_node/change_state", request).success


def wait_for_status(live, text, part="camera"):
    live.statuses.pop(part, None)
    live.wait_until(lambda: part in live.statuses and text in live.statuses[part].message, text)
    return live.statuses[part]


def exit_status(live):
    live.wait_until(lambda: live.process.popen.poll() is not None, "the process to end")
    return live.process.popen.returncode
