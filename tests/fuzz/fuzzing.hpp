#pragma once

// A target passes its input to a parser. A crash, a sanitizer's finding, a failed `require` and any exception
// but InputError are faults.

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "host/io/file.hpp"

namespace rpca::fuzz {

/// A file in memory, for parsers that take a path.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : descriptor_(memfd_create("input", 0)) {
    require(write(descriptor_.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "a file in memory");
  }
  std::filesystem::path path() const { return "/proc/self/fd/" + std::to_string(descriptor_.get()); }

 private:
  Descriptor descriptor_;
};

/// Runs a parser, which may refuse its input. Returns whether it took it.
template <class Parse>
bool accepts(const Parse& parse) {
  try {
    parse();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// The targets. Each returns whether any of its parsers took the input.
bool try_arrays(std::string_view bytes);
bool try_config(std::string_view bytes);
bool try_models(std::string_view bytes);
bool try_tables(std::string_view bytes);

}  // namespace rpca::fuzz
