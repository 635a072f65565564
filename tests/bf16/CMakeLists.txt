# The linker lets the test say which kernels the processor has: its own, or the stand-in's.
add_executable(test_bf16 test_bf16.c standin_amx.c standin_dots.c)
target_link_libraries(test_bf16 PRIVATE foveal_test_support foveal_objects)
target_link_options(test_bf16 PRIVATE
  LINKER:--wrap=fv_cpu_claim_bf16,--wrap=fv_dots_for,--wrap=fv_amx_kernels_for)
set_target_properties(test_bf16 PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME test_bf16 COMMAND test_bf16)
