"""The classes of a bag's graphs, for which their message has no field."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from sgg_perception.errors import InputError, validation_text
from sgg_perception.io.bags import Bag, typestore

CLASSES_SUFFIX = "/classes"
_STRING = "std_msgs/msg/String"


class _Stored(BaseModel):
    version: Literal[1]
    classes: tuple[str, ...]


def classes_to_message(classes: tuple[str, ...]) -> Any:
    string: Any = typestore().types[_STRING]
    return string(json.dumps({"version": 1, "classes": classes}))


def read_classes(bag: Bag, graph_topic: str) -> tuple[str, ...]:
    """All that are stated beside a topic of graphs. Raises `InputError`."""
    records = bag.records({graph_topic + CLASSES_SUFFIX}.intersection(bag.topics_of(_STRING)))
    try:
        stated = [_Stored.model_validate_json(record.decode().data) for record in records]
    except ValidationError as error:
        raise InputError(f"{bag.path}, the graphs' classes: {validation_text(error)}") from error
    return tuple(dict.fromkeys(name for one in stated for name in one.classes))
