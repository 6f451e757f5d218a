"""A planner's view of the node's services. It needs neither torch nor a spinning executor."""

from __future__ import annotations

from threading import Lock
from typing import Any, NamedTuple
from uuid import uuid4

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from sgg_perception.errors import SggError
from sgg_perception.graph import SceneGraph
from sgg_perception.io.messages import edges_from_messages, graph_from_message, stamp_from_ns
from sgg_perception.planning.query import Match
from sgg_perception.ros.message_types import TYPES
from sgg_perception.srv import Forget, ListTaught, Query, Teach


class Answer(NamedTuple):
    matches: list[Match]
    """Best first."""
    graph: SceneGraph
    age: float
    """Seconds since the graph's image was taken."""


class SceneClient:
    """Blocking calls to one camera's services. They raise `SggError` with the node's reason.

    It has a hidden node of its own, so a call from inside your callbacks cannot deadlock.
    """

    def __init__(self, node: Node, topic: str = "scene_graph", timeout: float = 10.0) -> None:
        """`topic` is the camera's graph topic, as `node` would name it."""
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
        base = node.resolve_topic_name(topic)
        names = {
            Query: "query",
            Teach: "teach",
            ListTaught: "list_taught",
            Forget: "forget",
            Trigger: "reset",
        }
        self._clients = {
            kind: self._node.create_client(kind, f"{base}/{name}") for kind, name in names.items()
        }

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
        self._call(Teach, node_id=node_id, label=label, epoch=epoch)

    def taught(self) -> list[str]:
        return list(self._call(ListTaught).labels)

    def forget(self, label: str) -> None:
        self._call(Forget, label=label)

    def reset(self) -> None:
        """Drop the camera's tracked objects, and start a new epoch."""
        self._call(Trigger)

    def close(self) -> None:
        self._executor.shutdown()
        self._node.destroy_node()

    def _call(self, kind: Any, extra_time: float = 0.0, /, **fields: Any) -> Any:
        client = self._clients[kind]
        with self._lock:
            if not client.wait_for_service(self._timeout):
                raise SggError(f"nobody offers {client.srv_name}: is sgg_node running, configured?")
            future = client.call_async(kind.Request(**fields))
            allowed = self._timeout + max(0.0, extra_time)
            self._executor.spin_until_future_complete(future, allowed)
            if not future.done():
                client.remove_pending_request(future)
                raise SggError(f"{client.srv_name} did not answer within {allowed:g} s")
        response = future.result()
        if not response.success:
            raise SggError(response.message)
        return response
