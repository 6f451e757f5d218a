// Prints what rests on what, for each scene graph.
//
// It needs only rcl, which every ROS 2 has. With rclcpp, keep `print` and replace `main`'s loop by
//   node->create_subscription<SceneGraph>("scene_graph", 5, print);

#include <rcl/error_handling.h>
#include <rcl/rcl.h>

#include <iostream>
#include <map>
#include <stdexcept>
#include <string>

#include <rosidl_typesupport_cpp/message_type_support.hpp>
#include <sgg_perception/msg/scene_graph.hpp>

using sgg_perception::msg::SceneGraph;

void print(const SceneGraph & graph)
{
  std::map<uint32_t, std::string> names;  // Edges name nodes by id, not by index.
  for (const auto & node : graph.nodes) {
    names[node.id] = node.label + " #" + std::to_string(node.id);
  }
  for (const auto & edge : graph.edges) {
    if (edge.predicate == "on") {
      std::cout << names[edge.subject_id] << " on " << names[edge.object_id] << " (" << edge.basis
                << ")" << std::endl;
    }
  }
}

void check(rcl_ret_t result)
{
  if (result != RCL_RET_OK) {
    throw std::runtime_error(rcl_get_error_string().str);
  }
}

int main(int argc, char ** argv)
{
  auto allocator = rcl_get_default_allocator();
  auto init_options = rcl_get_zero_initialized_init_options();
  auto context = rcl_get_zero_initialized_context();
  check(rcl_init_options_init(&init_options, allocator));
  check(rcl_init(argc, argv, &init_options, &context));

  auto node = rcl_get_zero_initialized_node();
  auto node_options = rcl_node_get_default_options();
  check(rcl_node_init(&node, "graph_printer", "", &context, &node_options));

  auto subscription = rcl_get_zero_initialized_subscription();
  auto options = rcl_subscription_get_default_options();
  auto type = rosidl_typesupport_cpp::get_message_type_support_handle<SceneGraph>();
  check(rcl_subscription_init(&subscription, &node, type, "scene_graph", &options));

  auto waiting = rcl_get_zero_initialized_wait_set();
  check(rcl_wait_set_init(&waiting, 1, 0, 0, 0, 0, 0, &context, allocator));
  for (SceneGraph graph;; ) {
    check(rcl_wait_set_clear(&waiting));
    check(rcl_wait_set_add_subscription(&waiting, &subscription, nullptr));
    check(rcl_wait(&waiting, -1));
    if (rcl_take(&subscription, &graph, nullptr, nullptr) == RCL_RET_OK) {
      print(graph);
    }
  }
}
