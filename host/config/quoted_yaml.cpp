#include "host/config/quoted_yaml.hpp"

#include <fmt/core.h>

namespace rpca {

// yaml-cpp's emitter would replace the bytes of a file name that is not UTF-8.
std::string quoted_yaml(const std::string& text) {
  std::string result = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') result += '\\';
    result += code < ' ' || code == 127 ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return result + '"';
}

}  // namespace rpca
