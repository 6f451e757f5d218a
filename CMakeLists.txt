cmake_minimum_required(VERSION 3.16)
project(sgg_perception)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

install(PROGRAMS scripts/sgg_node scripts/sgg DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/sgg DESTINATION bin)
install(DIRECTORY launch config examples DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(tests tests TIMEOUT 1800 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# The Python code goes beside the generated `msg` module, and must replace its empty __init__.py.
# So this comes last, as ament_package() installs that module from Lyrical on. Without
# CMAKE_INSTALL_ALWAYS a fresh clone can keep the empty file, whose time stamp is the same as ours.
ament_get_python_install_dir(python_dir)
install(CODE "set(ENV{CMAKE_INSTALL_ALWAYS} 1)")
install(DIRECTORY sgg_perception/ DESTINATION ${python_dir}/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE PATTERN *.pyc EXCLUDE)
install(DIRECTORY msg/ DESTINATION ${python_dir}/${PROJECT_NAME}/definitions)
