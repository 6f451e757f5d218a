"""Errors as text for the log, diagnostics and service replies."""

import sys
import traceback

from sgg_perception.errors import SggError, cause_of


def describe(error: BaseException) -> str:
    """In one line."""
    if isinstance(error, ImportError):
        return (
            f"sgg_node runs in {sys.executable}, which cannot import what it needs: {error}. "
            "Source ROS 2 and your workspace, and activate the virtual environment that holds the "
            "Python libraries before you launch: the node takes the first python3 on PATH. "
            f"To install them here, run `{sys.executable} src/sgg_perception/scripts/"
            "install_libraries.py` in your workspace: it keeps your torch, numpy and OpenCV"
        )
    return cause_of(error)


def describe_in_full(error: BaseException) -> str:
    """With its traceback, unless the message explains it."""
    if isinstance(error, SggError | ImportError | OSError):
        return describe(error)
    return "".join(traceback.format_exception(error))
