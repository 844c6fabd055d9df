#pragma once

#include <filesystem>
#include <vector>

namespace rpca {

enum class LetterCase { kExact, kIgnored };

/// What an absolute path with `*`, `?` or `[]` in any of its parts matches, in no order. A part that exists
/// as it is written is no pattern, so a folder may have brackets in its name.
std::vector<std::filesystem::path> matching_paths(const std::filesystem::path& pattern,
                                                  LetterCase letter_case);

}  // namespace rpca
