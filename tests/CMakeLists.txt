# Every unit/test_NAME.c is one cmocka program, linked with support/ and the library's insides.
find_package(PkgConfig REQUIRED)
pkg_check_modules(test_libraries REQUIRED IMPORTED_TARGET GLOBAL cmocka jansson)

# Tests spend their time in the library, and build sooner at this level.
add_compile_options(-O1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(foveal_test_support STATIC ${support_sources})
target_include_directories(foveal_test_support PUBLIC .)
target_compile_definitions(foveal_test_support PRIVATE FV_TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(foveal_test_support PUBLIC foveal_objects PkgConfig::test_libraries)

# Further arguments are more libraries to link.
function(foveal_add_tests pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE foveal_test_support foveal_objects ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

foveal_add_tests(unit/test_*.c)

add_subdirectory(standin)
add_subdirectory(bf16)
add_subdirectory(fuzz)
add_subdirectory(media)
add_subdirectory(doctor)
add_subdirectory(soak)

# Those that start threads, for ThreadSanitizer.
set(threaded test_control test_match_threads test_orb_threads test_pose_cpu test_core test_engine test_session test_pipeline test_pipeline_wide test_conv_cpu
  test_chains_cpu test_geometry test_rcnn_cpu test_stages_cpu test_openpose_network)
if(TARGET example_two_cameras)
  set(photo ${PROJECT_SOURCE_DIR}/samples/astronaut.jpg)
  add_test(NAME example_two_cameras COMMAND example_two_cameras ${photo} ${photo} two_cameras.png 20)
  list(APPEND threaded example_two_cameras)
endif()
add_custom_target(threaded_tests DEPENDS ${threaded})
set_tests_properties(${threaded} PROPERTIES LABELS threads)
