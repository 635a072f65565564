# A user's project, which knows only the installed SDK.
cmake_minimum_required(VERSION 3.20)
project(outside C CXX)
find_package(foveal 0.1 REQUIRED COMPONENTS media)

add_executable(pose ${EXAMPLE})
target_link_libraries(pose PRIVATE foveal::media)

add_executable(shared_caller caller.cpp)
target_link_libraries(shared_caller PRIVATE foveal::foveal)

add_executable(static_caller caller.cpp)
target_link_libraries(static_caller PRIVATE foveal::static)
