foveal_add_tests(test_mutations.c)
target_sources(test_mutations PRIVATE fuzz_model.c)
target_compile_definitions(test_mutations PRIVATE FV_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

if(FOVEAL_SANITIZE MATCHES "fuzzer")
  add_executable(fuzz_model fuzz_model.c)
  target_link_libraries(fuzz_model PRIVATE foveal_objects)
  target_link_options(fuzz_model PRIVATE -fsanitize=fuzzer)
  # Clang takes many minutes to instrument the unrolled kernels, which have tests of their own.
  file(GLOB unrolled ${PROJECT_SOURCE_DIR}/src/ops/conv/cpu/kernels_*.c)
  set_property(SOURCE ${unrolled} TARGET_DIRECTORY foveal_objects
    APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all -Wno-pass-failed)
endif()
