# Built as a user's program is: on the public headers and the shared libraries.
add_executable(example_pose pose.c)
target_link_libraries(example_pose PRIVATE foveal_media foveal)
set_target_properties(example_pose PROPERTIES OUTPUT_NAME pose
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
