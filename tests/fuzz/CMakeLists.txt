add_library(foveal_fuzz_support STATIC fuzz_model.c mutate.c)
target_link_libraries(foveal_fuzz_support PUBLIC foveal_test_support)
target_compile_definitions(foveal_fuzz_support PUBLIC FV_TESTS_FOLDER="${PROJECT_SOURCE_DIR}/tests")

# The program's reader of flag files needs none of its libraries.
set(flag_sources flags.c terminal.c openpose/gflags.c openpose/flag_file.c)
list(TRANSFORM flag_sources PREPEND ${PROJECT_SOURCE_DIR}/cli/)
target_sources(foveal_fuzz_support PRIVATE fuzz_flags.c ${flag_sources})
target_include_directories(foveal_fuzz_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/cli)

foveal_add_tests(test_*.c foveal_fuzz_support)
target_link_options(test_allocations PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=free
  LINKER:--wrap=aligned_alloc,--wrap=posix_memalign)

if(FOVEAL_SANITIZE MATCHES "fuzzer")
  add_executable(fuzz_model target.c)
  target_link_libraries(fuzz_model PRIVATE foveal_fuzz_support foveal_objects)
  target_link_options(fuzz_model PRIVATE -fsanitize=fuzzer)
  add_executable(fuzz_flags flags_target.c)
  target_link_libraries(fuzz_flags PRIVATE foveal_fuzz_support foveal_objects)
  target_link_options(fuzz_flags PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzz_model fuzz_flags)
  if(TARGET foveal_media_objects)
    add_executable(fuzz_camera camera_target.c ${PROJECT_SOURCE_DIR}/media/rig/parse.c)
    target_include_directories(fuzz_camera PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(fuzz_camera PRIVATE foveal_objects PkgConfig::media_libraries)
    target_link_options(fuzz_camera PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzz_model fuzz_camera)
  endif()
  # Clang takes many minutes to instrument the unrolled kernels, which have tests of their own.
  file(GLOB unrolled ${PROJECT_SOURCE_DIR}/src/ops/conv/cpu/kernels_*.c)
  set_property(SOURCE ${unrolled} TARGET_DIRECTORY foveal_objects
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all -Wno-pass-failed)
  # No target reaches these, which only have to link.
  set(unreached calibrate export flow geometry match orb pipeline pose segment track)
  list(TRANSFORM unreached REPLACE .+ ${PROJECT_SOURCE_DIR}/src/\\0/*.c)
  file(GLOB_RECURSE unreached ${unreached})
  set_property(SOURCE ${unreached} TARGET_DIRECTORY foveal_objects
    APPEND PROPERTY COMPILE_OPTIONS -O0 -g0 -fno-sanitize=all -Wno-pass-failed)
endif()
