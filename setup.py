"""Builds the wheel, which needs no ROS. colcon uses CMakeLists.txt instead."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["sgg_perception*"]), "sgg_perception.definitions"],
    # The .msg files are the only definition of the messages, and bags are written from them.
    package_dir={"sgg_perception.definitions": "msg"},
    package_data={"": ["*.msg", "*.html", "*.css", "*.js", "py.typed", "weights/*"]},
)
