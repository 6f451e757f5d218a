"""The lifecycle node, which wires cameras, services and parameters to the worker."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import partial
from typing import TYPE_CHECKING, Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter

from sgg_perception.config import Config
from sgg_perception.config.files import NODE_NAME
from sgg_perception.errors import ConfigError, SggError
from sgg_perception.ros.camera import Camera
from sgg_perception.ros.diagnostics import Diagnostics
from sgg_perception.ros.explain import describe_in_full
from sgg_perception.ros.parameters import declare_settings, setting_values
from sgg_perception.ros.services import CameraServices
from sgg_perception.ros.transform_listener import TransformListener
from sgg_perception.ros.worker import Worker

if TYPE_CHECKING:
    from sgg_perception.ros.world_services import WorldServices
    from sgg_perception.ros.world_topics import WorldTopics

TICK = 0.1
"""Seconds between looks at publishers, deadlines and the request to stop."""


class SceneGraphNode(LifecycleNode):
    """Configuring loads the model, activating subscribes, and cleaning up frees the model."""

    def __init__(self, assignments: Iterable[str], should_stop: Callable[[], bool]) -> None:
        # Undeclared names are let in only to be refused with the nearest right one.
        super().__init__(NODE_NAME, allow_undeclared_parameters=True)
        self.fault: BaseException | None = None
        """Set when the process must exit with an error."""
        self.config = declare_settings(self, assignments)
        self._should_stop = should_stop
        self._state = "unconfigured"
        self._starting = False
        self._worker = Worker(on_death=partial(setattr, self, "fault"))
        self.diagnostics = Diagnostics(self, self._worker)
        self._transforms = TransformListener(self, self._worker.wake)
        self._camera_services: list[CameraServices] = []
        self._world_services: WorldServices | None = None
        self._world_topics: WorldTopics | None = None
        self.add_on_set_parameters_callback(self._change_settings)
        # Simulated time stands still while nothing plays, and that is when diagnostics matter.
        self.create_timer(TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_refuse_invalid_transition, service.callback)

    def start(self) -> None:
        """Configure and activate. With no manager to try again, a failure is a fault."""
        self._starting = True
        if self.trigger_configure() == TransitionCallbackReturn.SUCCESS:
            self.trigger_activate()
        self._starting = False

    def on_configure(self, _: Any) -> TransitionCallbackReturn:
        self._state = "loading its model"
        return self._transition(self._configure, "inactive", undo=self._clean_up)

    def on_activate(self, _: Any) -> TransitionCallbackReturn:
        return self._transition(self._activate, "active", undo=self._deactivate)

    def on_deactivate(self, _: Any) -> TransitionCallbackReturn:
        return self._transition(self._deactivate, "inactive")

    def on_cleanup(self, _: Any) -> TransitionCallbackReturn:
        return self._transition(self._clean_up, "unconfigured")

    def on_shutdown(self, _: Any) -> TransitionCallbackReturn:
        return self._transition(self._clean_up, "finalized")

    def _transition(
        self, action: Callable[[], None], goal: str, undo: Callable[[], None] = lambda: None
    ) -> TransitionCallbackReturn:
        try:
            action()
        except Exception as error:  # rclpy would swallow it
            if self._should_stop() or self.fault:
                pass  # the process is ending already
            elif self._starting:
                self.fault = error
            else:
                self.get_logger().error(describe_in_full(error))
                undo()
            return TransitionCallbackReturn.FAILURE
        self._state = goal
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        config, worker = self.config, self._worker
        for name in config.cameras or ("",):
            worker.cameras = [*worker.cameras, Camera(self, name, config.of_camera(name))]
        self._await(worker.load(config))
        assert worker.pipeline is not None
        self._camera_services = [
            CameraServices(self, camera, worker, worker.pipeline.scene) for camera in worker.cameras
        ]
        self._open_world()
        self.get_logger().info(f"The model is loaded. Device: {worker.pipeline.device}")

    def _open_world(self) -> None:
        # Imported with the pipeline, so that the node starts to report without waiting for scipy.
        from sgg_perception.ros.world_services import WorldServices
        from sgg_perception.ros.world_topics import WorldTopics

        assert self._worker.pipeline is not None
        keeper, topic = self._worker.pipeline.scene.world, self.resolve_topic_name("world")
        if not self.config.why_no_world:
            world, vocabulary = keeper.open(), self._camera_services[0].vocabulary
            world.possible_labels = lambda: vocabulary().labels
            self._world_topics = WorldTopics(self, world)
            for camera in self._worker.cameras:
                camera.world = world
        cameras = {camera.topic: camera.name for camera in self._worker.cameras}
        self._world_services = WorldServices(
            self, topic, keeper.open, cameras, lambda: self.config, self._publish_world
        )

    def close_world(self) -> None:
        """Stop serving the world, and finish its file."""
        for part in self._world_services, self._world_topics:
            if part is not None:
                part.destroy()
        self._world_services = self._world_topics = None
        if self._worker.pipeline is not None:
            try:
                self._worker.pipeline.close()
            except SggError as error:
                self.get_logger().error(str(error))

    def _activate(self) -> None:
        self._transforms.open(self._worker.cameras)
        for camera in self._worker.cameras:
            camera.open(self._worker.wake)
            self.get_logger().info(f"Reading {camera.inputs['image'].topic} into {camera.topic}")

    def _deactivate(self) -> None:
        self._transforms.close()
        for camera in self._worker.cameras:
            camera.close()
        self._await(self._worker.submit(lambda: None))  # so that no graph follows the transition
        for camera in self._worker.cameras:
            camera.latest.update(None)

    def _clean_up(self) -> None:
        self._deactivate()
        self.close_world()
        while self._camera_services:
            self._camera_services.pop().destroy()
        for camera in self._worker.cameras:
            camera.destroy()
        self._await(self._worker.unload())
        self._state = "unconfigured"

    def _change_settings(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._apply(self.config.updated(setting_values(parameters)))
        except SggError as error:
            self.get_logger().warning(f"Refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, config: Config) -> None:
        if (pipeline := self._worker.pipeline) is not None:
            if fixed := config.fixed_changes(self.config):
                raise ConfigError(
                    f"{', '.join(fixed)} can change only while the node is unconfigured: "
                    "restart it, or deactivate it and clean up"
                )
            self._await(self._worker.submit(partial(pipeline.reconfigure, config)))
        self.config = config

    def _await(self, future: Future[None]) -> None:
        """Wait for the worker, without going silent or deaf to signals."""
        while not wait([future], TICK).done:
            if self._should_stop() or self.fault:
                raise SggError("the node is stopping")
            self._tick()
        future.result()

    def _publish_world(self) -> None:
        if self._world_topics:
            self._world_topics.publish(self.config)

    def _tick(self) -> None:
        self._transforms.follow()
        for camera in self._worker.cameras:
            camera.follow_publishers()
            camera.latest.expire()
        self._publish_world()
        self.diagnostics.report(self._state, self.config.silence_timeout)


def _refuse_invalid_transition(change: Callable[..., Any], request: Any, response: Any) -> Any:
    """rclpy answers a request such as a second `activate` by raising out of the executor."""
    try:
        return change(request, response)
    except RuntimeError:
        response.success = False
        return response
