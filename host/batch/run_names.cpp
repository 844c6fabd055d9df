#include "host/batch/run_names.hpp"

#include <algorithm>
#include <map>

#include "host/config/option.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

/// Its last `depth` + 1 parts.
std::string tail_of(const fs::path& path, Index depth) {
  const std::vector<fs::path> parts(path.begin(), path.end());
  std::string name;
  for (Index k = greater<Index>(std::ssize(parts) - 1 - depth, path.is_absolute() ? 1 : 0);
       k < std::ssize(parts); ++k)
    name.append(name.empty() ? "" : "-").append(parts[k].native());
  return name;
}

fs::path without_extension(const fs::path& input) {
  if (input.native().starts_with(kSimulatedPrefix)) return input.native().substr(kSimulatedPrefix.size());
  if (input.filename().native().find('*') != std::string::npos) return input.parent_path();
  return fs::is_directory(input) ? input : fs::path(input).replace_extension();
}

/// The fewest folders that tell apart the paths which differ at all.
Index telling_depth(const std::set<fs::path>& paths) {
  constexpr Index kDeepest = 32;
  for (Index depth = 0; depth < kDeepest; ++depth) {
    std::set<std::string> tails;
    for (const fs::path& path : paths) tails.insert(tail_of(path, depth));
    if (tails.size() == paths.size()) return depth;
  }
  return kDeepest;
}

}  // namespace

std::vector<std::string> names_of_inputs(const std::vector<fs::path>& inputs) {
  std::map<std::string, std::set<fs::path>> namesakes;
  std::map<fs::path, std::set<fs::path>> formats;
  for (const fs::path& input : inputs) {
    const fs::path bare = without_extension(input);
    namesakes[tail_of(bare, 0)].insert(bare);
    formats[bare].insert(input);
  }
  std::map<std::string, Index> depths;
  for (const auto& [name, paths] : namesakes) depths[name] = telling_depth(paths);
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const fs::path& input : inputs) {
    const fs::path bare = without_extension(input);
    names.push_back(tail_of(bare, depths[tail_of(bare, 0)]) +
                    (formats[bare].size() > 1 ? input.extension().string() : ""));
  }
  return names;
}

FolderNames::FolderNames(const std::vector<std::string>& taken) : taken_(taken.begin(), taken.end()) {}

std::string FolderNames::claim(const std::string& wanted) {
  constexpr std::size_t kLongest = 200;
  std::size_t length = lesser(wanted.size(), kLongest);
  // Not within a UTF-8 letter.
  while (length > 0 && (static_cast<unsigned char>(wanted[length]) & 0xC0) == 0x80) --length;
  std::string safe = wanted.substr(0, length);
  std::ranges::replace_if(
      safe, [](unsigned char letter) { return letter == '/' || letter < ' '; }, '_');
  if (safe.empty() || safe.front() == '.') safe.insert(0, "run");
  std::string name = safe;
  for (int number = 2; !taken_.insert(lower_case(name)).second; ++number)
    name = safe + '-' + std::to_string(number);
  return name;
}

}  // namespace rpca
