cmake_minimum_required(VERSION 3.16)
project(graph_printer C CXX)

find_package(rcl REQUIRED)
find_package(sgg_perception REQUIRED)

add_executable(subscriber subscriber.cpp)
target_compile_features(subscriber PRIVATE cxx_std_17)
target_link_libraries(subscriber rcl::rcl sgg_perception::sgg_perception__rosidl_typesupport_cpp)
