file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(foveal_program ${sources})
target_include_directories(foveal_program PRIVATE .)
target_link_libraries(foveal_program PRIVATE foveal_objects foveal_media_objects
  foveal_doctor_objects)
set_target_properties(foveal_program PROPERTIES OUTPUT_NAME foveal)

# Under OpenPose's names the program is `foveal openpose` and `foveal calibrate`.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK foveal ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/openpose.bin SYMBOLIC)
file(CREATE_LINK foveal ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/calibration.bin SYMBOLIC)
