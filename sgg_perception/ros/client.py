"""A planner's view of the node's services. It needs neither torch nor a spinning executor."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from threading import Lock
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from sgg_perception.errors import InputError, SggError
from sgg_perception.graph import SceneGraph, Vector
from sgg_perception.io.messages import edges_from_messages, graph_from_message, stamp_from_ns
from sgg_perception.io.world_messages import (
    facing_from_message,
    object_from_message,
    place_from_message,
    vector_of,
    world_from_message,
)
from sgg_perception.planning.query import Match
from sgg_perception.ros.message_types import TYPES
from sgg_perception.srv import (
    ChangeObject,
    FindFacingPoses,
    FindFreePlaces,
    FindObjects,
    Forget,
    GetObject,
    GetWorld,
    ListTaught,
    Query,
    Teach,
)
from sgg_perception.world_state import FacingPose, FreePlace, WorldObject, WorldState

if TYPE_CHECKING:
    from sgg_perception.planning.tools import WorldTools


class Answer(NamedTuple):
    matches: list[Match]
    """Best first."""
    graph: SceneGraph
    age: float
    """Seconds since the graph's image was taken."""


class SceneClient:
    """Blocking calls to a camera's services and the world's. They raise `SggError` with a reason.

    It has a hidden node of its own, so a call from inside your callbacks cannot deadlock.
    """

    def __init__(
        self, node: Node, topic: str = "scene_graph", timeout: float = 10.0, world: str = "world"
    ) -> None:
        """`topic` is the camera's graph topic, and `world` the world's, as `node` names them."""
        self._timeout = timeout
        self._node = Node(
            f"_scene_client_{uuid4().hex[:8]}",
            context=node.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(self._node)
        self._lock = Lock()
        self._topic, world = node.resolve_topic_name(topic), node.resolve_topic_name(world)
        names = {
            Query: f"{self._topic}/query",
            Teach: f"{self._topic}/teach",
            ListTaught: f"{self._topic}/list_taught",
            Forget: f"{self._topic}/forget",
            Trigger: f"{self._topic}/reset",
            FindObjects: f"{world}/find",
            FindFreePlaces: f"{world}/free_places",
            FindFacingPoses: f"{world}/facing_poses",
            GetWorld: f"{world}/state",
            GetObject: f"{world}/get",
            ChangeObject: f"{world}/change",
        }
        self._clients = {kind: self._node.create_client(kind, name) for kind, name in names.items()}
        for name in ("teach_instance", "teach_not"):
            self._clients[name] = self._node.create_client(Teach, f"{self._topic}/{name}")

    def query(
        self,
        subject: str | int = "",
        predicate: str = "",
        object: str | int = "",
        *,
        basis: str = "image",
        newer_than_ns: int = 0,
        wait: float = 5.0,
    ) -> Answer:
        """Match a pattern as `planning.query.find` does, in the latest graph.

        It waits up to `wait` seconds for a first graph, or for one stamped after `newer_than_ns`.
        """
        response = self._call(
            Query,
            wait,
            subject=str(subject),
            predicate=predicate,
            object=str(object),
            basis=basis,
            newer_than=stamp_from_ns(newer_than_ns, TYPES),
            timeout=float(wait),
        )
        graph = graph_from_message(response.graph)
        nodes = {node.id: node for node in graph.nodes}
        edges = edges_from_messages(response.matches)
        return Answer(
            [Match(nodes[e.subject], e, nodes[e.object]) for e in edges], graph, response.age
        )

    def teach(self, node_id: int, label: str, epoch: int = 0) -> None:
        """Name a node. Give its graph's epoch, and an id from before a reset is refused."""
        self._call(Teach, label=label, **_node(node_id, epoch))

    def teach_instance(self, node_id: int, label: str, epoch: int = 0) -> None:
        """As `teach`, but the name is for this one thing, and not for others of its kind."""
        self._call("teach_instance", label=label, **_node(node_id, epoch))

    def teach_not(self, node_id: int, label: str, epoch: int = 0) -> None:
        """Say that a node, and what looks like it, is not `label`."""
        self._call("teach_not", label=label, **_node(node_id, epoch))

    def taught(self) -> list[str]:
        return list(self._call(ListTaught).labels)

    def forget(self, label: str) -> None:
        self._call(Forget, label=label)

    def reset(self) -> None:
        """Drop the camera's tracked objects, and start a new epoch."""
        self._call(Trigger)

    def world_state(self) -> WorldState:
        """The whole world as it is now, for `planning.describe` and `planning.to_problem`."""
        return world_from_message(self._call(GetWorld).world)

    def tools(self) -> WorldTools:
        """The world's queries for a language model's tool calls."""
        from sgg_perception.planning.tools import WorldTools  # Nothing else here needs pydantic.

        queries = SimpleNamespace(
            state=self.world_state,
            find=self.find_objects,
            get=self.get_object,
            free_places=self.free_places,
            facing_poses=self.facing_poses,
        )
        return WorldTools(queries)

    def find_objects(
        self,
        label: str = "",
        *,
        colour: str = "",
        on: int = 0,
        like: int = 0,
        part_of: int = 0,
        near: Sequence[float] = (),
        radius: float = 0.0,
        gone: bool = False,
        limit: int = 100,
    ) -> list[WorldObject]:
        """The world's objects that fit all that is given, nearest first, as in `World.find`."""
        response = self._call(
            FindObjects,
            label=label,
            colour=colour,
            supporter=_count("on", on),
            like=_count("like", like),
            part_of=_count("part_of", part_of),
            near=list(map(float, near)),
            radius=float(radius),
            gone=bool(gone),
            limit=_count("limit", limit),
        )
        return list(map(object_from_message, response.objects))

    def free_places(
        self,
        footprint: Sequence[float],
        *,
        on: int = 0,
        surface: int = 0,
        margin: float = 0.03,
        near: Sequence[float] = (),
        limit: int = 10,
    ) -> list[FreePlace]:
        """Where a length and width fit on an object or a surface, as in `World.free_places`."""
        length, width = map(float, footprint)
        response = self._call(
            FindFreePlaces,
            supporter=_count("on", on),
            surface=_count("surface", surface),
            length=length,
            width=width,
            margin=float(margin),
            near=list(map(float, near)),
            limit=_count("limit", limit),
        )
        return list(map(place_from_message, response.places))

    def facing_poses(
        self,
        object_id: int,
        *,
        distance: float = 0.0,
        robot_radius: float = 0.0,
        near: Sequence[float] = (),
        limit: int = 5,
    ) -> list[FacingPose]:
        """Where to stand, as in `World.facing_poses`. A length of 0 takes the node's setting."""
        response = self._call(
            FindFacingPoses,
            id=_id(object_id),
            distance=float(distance),
            robot_radius=float(robot_radius),
            near=list(map(float, near)),
            limit=_count("limit", limit),
        )
        return list(map(facing_from_message, response.poses))

    def get_object(self, object_id: int) -> WorldObject:
        return object_from_message(self._call(GetObject, id=_id(object_id)).object)

    def object_of(self, node_id: int, epoch: int = 0) -> WorldObject:
        """The world's object that a node of this camera's graph shows."""
        response = self._call(GetObject, graph_topic=self._topic, **_node(node_id, epoch))
        return object_from_message(response.object)

    def object_points(self, object_id: int) -> list[Vector]:
        """The sides of an object that have been seen, to grasp it by."""
        return list(map(vector_of, self._call(GetObject, id=_id(object_id)).points))

    def object_picture(self, object_id: int) -> bytes:
        """A small JPEG of an object."""
        return bytes(self._call(GetObject, id=_id(object_id)).picture)

    def remove_object(self, object_id: int) -> WorldObject:
        return self._change("remove", object_id)

    def rename_object(self, object_id: int, label: str) -> WorldObject:
        """Name this one object. `teach` names all that look like it."""
        return self._change("rename", object_id, label=label)

    def hold(self, object_id: int) -> WorldObject:
        """Say that the robot has picked an object up."""
        return self._change("hold", object_id)

    def put_down(self, object_id: int, position: Sequence[float]) -> WorldObject:
        """Say where the robot has put the middle of its underside."""
        return self._change("put_down", object_id, position=list(map(float, position)))

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()

    def _change(self, action: str, object_id: int, **fields: Any) -> WorldObject:
        response = self._call(ChangeObject, action=action, id=_id(object_id), **fields)
        return object_from_message(response.object)

    def _call(self, kind: Any, extra_time: float = 0.0, /, **fields: Any) -> Any:
        client = self._clients[kind]
        with self._lock:
            if not client.wait_for_service(self._timeout):
                raise SggError(f"nobody offers {client.srv_name}: is sgg_node running, configured?")
            future = client.call_async(client.srv_type.Request(**fields))
            allowed = self._timeout + max(0.0, extra_time)
            self._executor.spin_until_future_complete(future, allowed)
            if not future.done():
                client.remove_pending_request(future)
                raise SggError(f"{client.srv_name} did not answer within {allowed:g} s")
        response = future.result()
        if not response.success:
            raise SggError(response.message)
        return response


def _count(name: str, value: int, least: int = 0, bits: int = 32) -> int:
    """rclpy aborts the process on a field that its type cannot hold."""
    if not (isinstance(value, Integral) and least <= int(value) < 2**bits):
        raise InputError(f"{name} must be a whole number from {least} on, not {value!r}")
    return int(value)


def _node(node_id: int, epoch: int) -> dict[str, int]:
    return {"node_id": _count("node_id", node_id), "epoch": _count("epoch", epoch, bits=64)}


def _id(object_id: int) -> int:
    return _count("an object's id", object_id, least=1)
