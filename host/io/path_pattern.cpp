#include "host/io/path_pattern.hpp"

#include <fnmatch.h>

namespace rpca {

std::vector<std::filesystem::path> matching_paths(const std::filesystem::path& pattern,
                                                  LetterCase letter_case) {
  namespace fs = std::filesystem;
  const int flags = FNM_PERIOD | (letter_case == LetterCase::kIgnored ? FNM_CASEFOLD : 0);
  std::vector<fs::path> found{pattern.root_path()};
  for (const fs::path& part : pattern.relative_path()) {
    const bool has_wildcard = part.native().find_first_of("*?[") != std::string::npos;
    std::vector<fs::path> deeper;
    for (const fs::path& folder : found) {
      std::error_code unreadable;
      if (fs::exists(fs::symlink_status(folder / part, unreadable))) {
        deeper.push_back(folder / part);
      } else if (has_wildcard) {
        for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
          if (fnmatch(part.c_str(), entry.path().filename().c_str(), flags) == 0) deeper.push_back(entry);
        }
      }
    }
    found = std::move(deeper);
  }
  return found;
}

}  // namespace rpca
