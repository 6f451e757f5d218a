"""A camera's services: query, teach, list_taught, forget and reset."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from sgg_perception.errors import InputError
from sgg_perception.graph import SceneGraph
from sgg_perception.io.messages import edges_to_messages, graph_to_message
from sgg_perception.planning.query import find
from sgg_perception.ros.camera import Camera
from sgg_perception.ros.explain import describe
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.worker import Worker
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.srv import Forget, ListTaught, Query, Teach

if TYPE_CHECKING:
    from sgg_perception.scene import SceneBuilder

LONGEST_WAIT = 600.0
Fields = dict[str, Any]
"""Those of a response, besides `success`."""


class CameraServices:
    """Each is answered when its result is there, and holds up neither the executor nor others."""

    def __init__(self, node: Node, camera: Camera, worker: Worker, scene: SceneBuilder) -> None:
        self._node = node
        self._camera = camera
        self._scene = scene
        self._worker = worker
        self._services = [
            self._offer("query", Query, self._query),
            self._offer("teach", Teach, self._between_frames(self._teach)),
            self._offer("list_taught", ListTaught, self._between_frames(self._list_taught)),
            self._offer("forget", Forget, self._between_frames(self._forget)),
            self._offer("reset", Trigger, self._between_frames(self._reset)),
        ]

    def destroy(self) -> None:
        self._camera.latest.expire(everyone=True)
        for service in self._services:
            self._node.destroy_service(service)

    def _query(self, request: Any) -> Future[Fields]:
        answer: Future[Fields] = Future()

        def search(found: Future[SceneGraph]) -> None:
            try:
                answer.set_result(self._matches(found.result(), request))
            except Exception as error:
                answer.set_exception(error)

        if 0 <= request.timeout <= LONGEST_WAIT:
            after_ns = stamp_to_ns(request.newer_than)
            self._camera.latest.newer_than(after_ns, request.timeout).add_done_callback(search)
        else:
            limit = f"timeout must be 0 to {LONGEST_WAIT:g} s, not {request.timeout:g}"
            answer.set_exception(InputError(limit))
        return answer

    def _matches(self, graph: SceneGraph, request: Any) -> Fields:
        matches = find(graph, request.subject, request.predicate, request.object, request.basis)
        return {
            "matches": edges_to_messages((match.edge for match in matches), TYPES),
            "graph": graph_to_message(graph, TYPES),
            "age": (self._node.get_clock().now().nanoseconds - graph.stamp_ns) / 1e9,
        }

    def _teach(self, request: Any) -> Fields:
        graph = self._camera.latest.graph
        if request.epoch and (graph is None or graph.epoch != request.epoch):
            raise InputError(f"epoch {request.epoch} is over: take the id from a newer graph")
        self._scene.teach(self._camera.name, request.node_id, request.label)
        return {"message": f"node {request.node_id} is now {request.label!r}"}

    def _list_taught(self, _: Any) -> Fields:
        return {"labels": list(self._scene.taught.labels())}

    def _forget(self, request: Any) -> Fields:
        self._scene.taught.forget(request.label)
        return {"message": f"{request.label!r} is forgotten"}

    def _reset(self, _: Any) -> Fields:
        self._scene.reset(self._camera.name)
        self._camera.latest.update(None)
        return {"message": "the next graph starts a new epoch"}

    def _between_frames(self, handle: Callable[[Any], Fields]) -> Callable[[Any], Future[Fields]]:
        return lambda request: self._worker.submit(lambda: handle(request))

    def _offer(self, name: str, service_type: Any, start: Callable[[Any], Future[Fields]]) -> Any:
        # rclpy sends whatever a callback returns, at once, and its executor spins flat out while a
        # coroutine waits. So the callback returns a future, and the sending waits for that.
        service = self._node.create_service(
            service_type, f"{self._camera.topic}/{name}", lambda request, _: start(request)
        )
        send_now = service.send_response

        def send_when_done(answer: Future[Fields], header: Any) -> None:
            answer.add_done_callback(lambda _: send_now(_response(service_type, answer), header))

        service.send_response = send_when_done
        return service


def _response(service_type: Any, answer: Future[Fields]) -> Any:
    error = answer.exception()
    if error is None:
        return service_type.Response(success=True, **answer.result())
    return service_type.Response(success=False, message=describe(error))
