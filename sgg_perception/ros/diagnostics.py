"""`/diagnostics`: how a planner or an operator tells "I see nothing" from "I am not seeing"."""

from __future__ import annotations

import time
from collections.abc import Mapping
from math import inf

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from sgg_perception.ros.camera import Camera
from sgg_perception.ros.health import OUTCOMES
from sgg_perception.ros.worker import Worker

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_PERIOD = 1.0
_STUCK_AFTER = 30.0


class Diagnostics:
    """One status for the node and one for each camera. Each change of level is logged too."""

    def __init__(self, node: Node, worker: Worker) -> None:
        self._node = node
        self._worker = worker
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._name = node.get_fully_qualified_name().lstrip("/")
        self._published_at = -inf
        self._news: object = None
        self._levels: dict[str, bytes] = {}

    def report(self, state: str, silence_timeout: float) -> None:
        """Publish once a second, and at once on a new state or a failed frame."""
        now = time.monotonic()
        news = (state, [camera.tally.totals["failed"] for camera in self._worker.cameras])
        if news == self._news and now < self._published_at + _PERIOD:
            return
        self._published_at, self._news = now, news
        pipeline = self._worker.pipeline
        figures = {"state": state} | (pipeline.paths() if pipeline else {})
        statuses = [self._status("node", *self._judge_node(state, now), figures)]
        for camera in self._worker.cameras:
            level, message = _judge_camera(camera, silence_timeout, now)
            status = self._status(camera.name or "camera", level, message, self._figures(camera))
            self._log_change(status)
            statuses.append(status)
        self._publish(statuses)

    def report_death(self, cause: str) -> None:
        self._publish([self._status("node", ERROR, cause, {"state": "exiting"})])

    def _judge_node(self, state: str, now: float) -> tuple[bytes, str]:
        if state != "active":
            return WARN, f"the node is {state}, and publishes no graphs"
        busy = now - (self._worker.busy_since or now)
        if busy > _STUCK_AFTER:
            return ERROR, f"inference has been stuck on one frame for {busy:.0f} s"
        pipeline = self._worker.pipeline
        if pipeline is not None and (problem := pipeline.scene.taught.problem):
            return WARN, f"taught objects cannot be read: {problem}"
        if pipeline is not None and (problem := pipeline.scene.world.problem):
            return WARN, problem
        if pipeline is not None and (fallbacks := pipeline.paths()["fallbacks"]) != "none":
            return OK, f"active, on a slower path. {fallbacks}"
        return OK, "active"

    def _figures(self, camera: Camera) -> dict[str, str]:
        rates, graph = camera.tally.rates(), camera.latest.graph
        figures = {f"{outcome} (Hz)": f"{rates[outcome]:.1f}" for outcome in OUTCOMES}
        figures |= {outcome: str(camera.tally.totals[outcome]) for outcome in OUTCOMES}
        figures |= {f"{name} topic": source.topic for name, source in camera.inputs.items()}
        figures["scene_graph topic"] = camera.topic
        if camera.tally.last_failure:
            figures["last failure"] = camera.tally.last_failure
        if graph is not None:
            age_ns = self._node.get_clock().now().nanoseconds - graph.stamp_ns
            figures["graph age (s)"] = f"{age_ns / 1e9:.3f}"
        return figures | {f"{stage} (ms)": f"{ms:.2f}" for stage, ms in camera.timings.items()}

    def _status(
        self, part: str, level: bytes, message: str, figures: Mapping[str, str]
    ) -> DiagnosticStatus:
        pipeline = self._worker.pipeline
        device = "none" if pipeline is None else str(pipeline.device)
        return DiagnosticStatus(
            name=f"{self._name}: {part}",
            level=level,
            message=message,
            hardware_id=device,
            values=[KeyValue(key=k, value=v) for k, v in {"device": device, **figures}.items()],
        )

    def _publish(self, statuses: list[DiagnosticStatus]) -> None:
        message = DiagnosticArray(status=statuses)
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

    def _log_change(self, status: DiagnosticStatus) -> None:
        if status.level == self._levels.get(status.name, OK):
            return
        self._levels[status.name] = status.level
        if status.level == OK:
            self._node.get_logger().info(f"{status.name} is well again")
        else:
            self._node.get_logger().warning(status.message)


def _judge_camera(camera: Camera, silence_timeout: float, now: float) -> tuple[bytes, str]:
    if not camera.inputs:
        return OK, "not listening"
    tally, image, depth = camera.tally, camera.inputs["image"], camera.inputs["depth"]
    received_at = tally.last_time.get("received", -inf)
    silence = now - max(received_at, camera.opened_at)
    if silence > silence_timeout:
        message = f"no image on {image.topic} for {silence:.0f} s: {image.explain_silence()}"
        return ERROR if received_at > camera.opened_at else WARN, message
    rates = tally.rates()
    if rates["failed"] and rates["processed"]:
        return WARN, f"some frames fail: {tally.last_failure}"
    if tally.last_time.get("failed", -inf) > tally.last_time.get("processed", -inf):
        return ERROR, f"frames fail: {tally.last_failure}"
    if camera.assembler.blind:
        return WARN, f"the camera is blind: {camera.assembler.blind}"
    if camera.assembler.problem:
        hint = "" if depth.has_publisher else f" ({depth.topic}: {depth.explain_silence()})"
        return WARN, f"no positions: {camera.assembler.problem}{hint}"
    if camera.warning:
        return WARN, camera.warning
    return OK, "publishing graphs" if camera.latest.graph else "waiting for the first graph"
