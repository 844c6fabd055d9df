rpca_module(cpu PUBLIC rpca_core PRIVATE rpca_portable PkgConfig::Highway PkgConfig::OpenBLAS)
target_compile_definitions(rpca_cpu PRIVATE RPCA_BACKEND
  # Each SIMD target multiplies the build time, and these gain nothing over their neighbours.
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
target_compile_options(rpca_cpu PRIVATE -ffp-contract=fast)
# Highway includes each source again for every instruction set.
set_target_properties(rpca_cpu PROPERTIES UNITY_BUILD OFF)
