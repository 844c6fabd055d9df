find_package(GTest REQUIRED)
include(GoogleTest)

set(RPCA_EMULATED "RPCA_CUDA_MODULE=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/librpca_cuda_emulated.so")
set(RPCA_LAUNCH_LOG ${PROJECT_BINARY_DIR}/launches.txt)

# Builds the current folder as the test program <name>_tests. Its /cuda tests run a second time on the emulator.
# rpca_tests(<name> <library>...)
function(rpca_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE rpca_test_support GTest::gtest_main ${ARGN})
  # Test code takes longer to optimise than to run.
  target_compile_options(${name}_tests PRIVATE -O1)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER "*/cuda" TEST_PREFIX "emulated." PROPERTIES ENVIRONMENT ${RPCA_EMULATED}
    ENVIRONMENT_MODIFICATION RPCA_LAUNCH_LOG=set:${RPCA_LAUNCH_LOG} FIXTURES_REQUIRED no_launches FIXTURES_SETUP launches)
endfunction()

rpca_add_folders(tests)
