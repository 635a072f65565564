# `make soak` runs it. It takes too long for CTest.
if(TARGET foveal_media_objects)
  add_executable(soak soak.c)
  target_link_libraries(soak PRIVATE foveal_media_objects foveal_objects)
  set_target_properties(soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
