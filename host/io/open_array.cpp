#include "host/io/open_array.hpp"

#include <fstream>

#include "host/io/mat_file.hpp"
#include "host/io/npy.hpp"
#include "host/io/table_matrix.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

enum class ArrayFormat { kNone, kNumpy, kMatlab };

/// The content counts before the name, which only decides whose message a stranger gets.
ArrayFormat array_format(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return ArrayFormat::kNone;
  std::string start(8, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("\x93NUMPY")) return ArrayFormat::kNumpy;
  if (start == "MATLAB 5" || start == "MATLAB 7" || has_extension(path, {".mat"}))
    return ArrayFormat::kMatlab;
  return has_extension(path, {".npy", ".npz"}) ? ArrayFormat::kNumpy : ArrayFormat::kNone;
}

}  // namespace

bool is_array_file(const std::filesystem::path& path) { return array_format(path) != ArrayFormat::kNone; }

ArrayFile open_array(const std::filesystem::path& path, ArrayUse use, const std::string& variable) {
  if (array_format(path) == ArrayFormat::kMatlab) return open_mat(path, use, variable);
  return NpyReader(path);
}

ArrayFile open_matrix(const std::filesystem::path& path, const std::string& variable) {
  return is_array_file(path) ? open_array(path, ArrayUse::kMatrix, variable) : read_table_matrix(path);
}

}  // namespace rpca
