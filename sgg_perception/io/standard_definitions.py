"""The fields of the standard messages that bags embed, and that the ROS wheels lack.

It imports nothing, so that `scripts/stand_in_messages.py` can read it without the package.
"""

FIELDS = {
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "vision_msgs/msg/Point2D": "float64 x, float64 y",
    "vision_msgs/msg/Pose2D": "Point2D position, float64 theta",
    "vision_msgs/msg/BoundingBox2D": "Pose2D center, float64 size_x, float64 size_y",
    "vision_msgs/msg/BoundingBox3D": "geometry_msgs/Pose center, geometry_msgs/Vector3 size",
    "vision_msgs/msg/ObjectHypothesis": "string class_id, float64 score",
    "vision_msgs/msg/ObjectHypothesisWithPose": "ObjectHypothesis hypothesis, "
    "geometry_msgs/PoseWithCovariance pose",
    "vision_msgs/msg/Detection2D": "std_msgs/Header header, ObjectHypothesisWithPose[] results, "
    "BoundingBox2D bbox, string id",
    "vision_msgs/msg/Detection3D": "std_msgs/Header header, ObjectHypothesisWithPose[] results, "
    "BoundingBox3D bbox, string id",
    "vision_msgs/msg/Detection2DArray": "std_msgs/Header header, Detection2D[] detections",
    "vision_msgs/msg/Detection3DArray": "std_msgs/Header header, Detection3D[] detections",
    "object_recognition_msgs/msg/ObjectType": "string key, string db",
    "moveit_msgs/msg/CollisionObject": "byte ADD=0, byte REMOVE=1, byte APPEND=2, byte MOVE=3, "
    "std_msgs/Header header, geometry_msgs/Pose pose, string id, "
    "object_recognition_msgs/ObjectType type, "
    "shape_msgs/SolidPrimitive[] primitives, geometry_msgs/Pose[] primitive_poses, "
    "shape_msgs/Mesh[] meshes, geometry_msgs/Pose[] mesh_poses, "
    "shape_msgs/Plane[] planes, geometry_msgs/Pose[] plane_poses, "
    "string[] subframe_names, geometry_msgs/Pose[] subframe_poses, byte operation",
    "moveit_msgs/msg/AttachedCollisionObject": "string link_name, CollisionObject object, "
    "string[] touch_links, trajectory_msgs/JointTrajectory detach_posture, float64 weight",
}
