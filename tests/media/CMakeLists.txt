if(NOT TARGET foveal_media_objects)
  return()
endif()

foveal_add_tests(test_*.c foveal_media_objects)

target_compile_definitions(test_pose_photo PRIVATE FV_TEST_PHOTO="${PROJECT_SOURCE_DIR}/samples/astronaut.jpg")
target_link_options(test_pose_photo PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=posix_memalign)

# The pytest files drive libfoveal-media through this tool, which they find beside the program.
add_executable(media_tool tool.c)
target_link_libraries(media_tool PRIVATE foveal_media_objects foveal_objects)
set_target_properties(media_tool PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
