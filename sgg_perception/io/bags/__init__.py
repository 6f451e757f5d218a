"""ROS 1 and ROS 2 bags, read and written without ROS."""

from sgg_perception.io.bags.camera_topics import Camera, find_camera
from sgg_perception.io.bags.definitions import typestore
from sgg_perception.io.bags.discovery import is_bag
from sgg_perception.io.bags.reader import Bag, Record
from sgg_perception.io.bags.storage import Topic
from sgg_perception.io.bags.writer import BagWriter

__all__ = ["Bag", "BagWriter", "Camera", "Record", "Topic", "find_camera", "is_bag", "typestore"]
