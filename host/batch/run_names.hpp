#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace rpca {

/// The shortest names that tell the inputs apart: "clip", or "day1-clip" beside "day2-clip".
std::vector<std::string> names_of_inputs(const std::vector<std::filesystem::path>& inputs);

/// Gives out the names of the folders within a batch's.
class FolderNames {
 public:
  /// `taken` are the batch's own files.
  explicit FolderNames(const std::vector<std::string>& taken);
  /// A name like `wanted` that is safe and new, even where the file system ignores case.
  std::string claim(const std::string& wanted);

 private:
  /// In lower case.
  std::set<std::string> taken_;
};

}  // namespace rpca
