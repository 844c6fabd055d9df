rpca_tests(device rpca_cli rpca_io rpca_loader rpca_portable)
add_dependencies(device_tests rpca-gpu)

add_test(NAME GpuCheck.FailsWithoutAGpu COMMAND ${PROJECT_SOURCE_DIR}/scripts/gpu-check --quick -o gpu-check)
# It has to ignore the emulator, too.
set_tests_properties(GpuCheck.FailsWithoutAGpu PROPERTIES
  ENVIRONMENT "CUDA_VISIBLE_DEVICES=-1;${RPCA_EMULATED}"
  PASS_REGULAR_EXPRESSION "\nFAILED: [0-9]+ of" FAIL_REGULAR_EXPRESSION " PASS")
