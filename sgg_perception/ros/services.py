"""A camera's services: query, the three that teach, list_taught, forget and reset."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from sgg_perception.errors import InputError
from sgg_perception.geometry.pairs import IMAGE_PREDICATES
from sgg_perception.geometry.placement import SURFACE
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.io.messages import edges_to_messages, graph_to_message
from sgg_perception.planning.possible_words import Vocabulary
from sgg_perception.planning.query import Match, checked_basis, find
from sgg_perception.predicates import METRIC_PREDICATES
from sgg_perception.ros.camera import Camera
from sgg_perception.ros.explain import describe
from sgg_perception.ros.freshness import Freshness
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.worker import Worker
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.srv import Forget, ListTaught, Query, Teach

if TYPE_CHECKING:
    from sgg_perception.scene import SceneBuilder
    from sgg_perception.teaching.store import Role

LONGEST_WAIT = 600.0
_TEACHING: dict[str, Role] = {"teach": "kind", "teach_instance": "instance", "teach_not": "not"}
Fields = dict[str, Any]
"""Those of a response, besides `success`."""


class CameraServices:
    """Each is answered when its result is there, and holds up neither the executor nor others."""

    def __init__(self, node: Node, camera: Camera, worker: Worker, scene: SceneBuilder) -> None:
        self._node = node
        self._camera = camera
        self._scene = scene
        self._worker = worker
        camera.latest.why_outdated = Freshness(
            camera.tally,
            lambda: node.get_clock().now().nanoseconds,
            lambda: node.config.silence_timeout,
        ).why_outdated
        self._services = [
            self._offer("query", Query, self._query),
            *(
                self._offer(name, Teach, self._between_frames(partial(self._teach, role)))
                for name, role in _TEACHING.items()
            ),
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
                answer.set_result(self._answer(found.result(), matches(found.result())))
            except Exception as error:
                answer.set_exception(error)

        try:
            if not 0 <= request.timeout <= LONGEST_WAIT:
                raise InputError(
                    f"timeout must be 0 to {LONGEST_WAIT:g} s, not {request.timeout:g}"
                )
            basis = checked_basis(request.basis)
            matches = partial(
                find,
                subject=request.subject,
                # `ros2 service call` takes YAML, in which a bare `on` is a boolean.
                predicate="on" if request.predicate == "True" else request.predicate,
                object=request.object,
                basis=basis,
                vocabulary=self.vocabulary(),
            )
            matches(SceneGraph(0, 0))  # What can never match is refused without waiting.
        except InputError as error:
            answer.set_exception(error)
        else:
            after_ns, latest = stamp_to_ns(request.newer_than), self._camera.latest
            latest.newer_than(after_ns, request.timeout, basis == "metric").add_done_callback(
                search
            )
        return answer

    def _answer(self, graph: SceneGraph, matches: list[Match]) -> Fields:
        return {
            "matches": edges_to_messages((match.edge for match in matches), TYPES),
            "graph": graph_to_message(graph, TYPES),
            "age": (self._node.get_clock().now().nanoseconds - graph.stamp_ns) / 1e9,
        }

    def vocabulary(self) -> Vocabulary:
        pipeline, taught = self._worker.pipeline, self._scene.taught
        assert pipeline is not None
        labels = {*pipeline.model.classes, UNKNOWN, SURFACE, *taught.current_names()}
        config = pipeline.config
        shown = set(config.classes or labels) - set(config.ignore_classes)
        image, metric = (
            words if config.max_geometric_edges else ()
            for words in (IMAGE_PREDICATES, METRIC_PREDICATES)
        )
        predicates = {"image": (*pipeline.model.predicates, *image), "metric": metric}
        return Vocabulary(labels, predicates, filtered_out=labels - shown)

    def _teach(self, role: Role, request: Any) -> Fields:
        graph = self._camera.latest.graph
        if request.epoch and (graph is None or graph.epoch != request.epoch):
            raise InputError(f"epoch {request.epoch} is over: take the id from a newer graph")
        assert self._worker.pipeline is not None
        self._worker.pipeline.teach(self._camera.name, request.node_id, request.label, role)
        verb = "is not" if role == "not" else "is now"
        return {"message": f"node {request.node_id} {verb} {request.label!r}"}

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
