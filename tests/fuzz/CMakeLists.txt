# The targets run on their seeds here, as any test does. libfuzzer/ builds them for scripts/fuzz.
rpca_tests(fuzz rpca_batch rpca_faces rpca_modes)
target_sources(fuzz_tests PRIVATE libfuzzer/entry.cpp)
target_compile_definitions(fuzz_tests PRIVATE RPCA_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds" RPCA_FUZZ_TARGET=try_arrays)
