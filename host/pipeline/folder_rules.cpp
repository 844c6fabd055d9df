#include "host/pipeline/folder_rules.hpp"

#include <fmt/core.h>

#include "rpca/error.hpp"

namespace rpca {

std::vector<std::filesystem::path> contents_of(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    // NFS renames a deleted file that is still open.
    if (!name.starts_with(".rpca-") && !name.starts_with(".nfs") && name != kSlurmLogsName)
      names.emplace_back(name);
  }
  return names;
}

void refuse_folder(const std::filesystem::path& folder, const std::string& reason) {
  throw InputError(fmt::format(
      "{}: {}; choose another folder with -o, or add --overwrite, which replaces only what rpca-gpu wrote",
      folder.string(), reason));
}

void refuse_to_replace(const std::filesystem::path& file, std::string_view writer) {
  throw InputError(fmt::format(
      "{}: {} did not write this, and will not replace it; move it, or choose another folder with -o",
      file.string(), writer));
}

}  // namespace rpca
