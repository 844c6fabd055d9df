#include "../fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  rpca::fuzz::RPCA_FUZZ_TARGET({bytes, size});
  return 0;
}
