#include "host/pipeline/input_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/io/path_pattern.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

/// What to do about a path that leads nowhere, by the marks that editors and other systems leave in it.
std::string path_remedy(const std::string& name) {
  const auto has = [&](const char* text) { return name.find(text) != std::string::npos; };
  const auto has_byte = [&](int low, int high) {
    return std::ranges::any_of(name, [&](unsigned char byte) { return byte >= low && byte <= high; });
  };
  if (has("\\") || has_byte(1, ' ' - 1)) return ", and write it with / in place of \\";
  if (has(":/")) return "; only local files are read";
  if (has("\u201C") || has("\u2018")) return ", and type its curly quotes as straight ones";
  if (has_byte(0x80, 0xFF))
    return "; if it looks right, copy its accents from the file's name, and save the config as UTF-8";
  return "";
}

void add_input(const Option& option, const std::string& name, std::vector<fs::path>& inputs) {
  if (name.empty() || name.starts_with(kSimulatedPrefix)) return;
  std::error_code error;
  fs::path file = fs::canonical(name, error);
  if (!error) return inputs.push_back(std::move(file));
  // A pattern of images matches in any letter case.
  const std::vector<fs::path> matches = matching_paths(fs::absolute(name), LetterCase::kIgnored);
  if (matches.empty()) {
    throw InputError(fmt::format("{}: {}; check the path given for '{}'{}", name, error.message(),
                                 option.key(), path_remedy(name)));
  }
  for (const fs::path& match : matches) inputs.push_back(fs::weakly_canonical(match));
}

std::string stamp(const fs::path& file) {
  // An unreadable file gets a stamp too: it is the job's reader that says what is wrong with it.
  std::error_code ignored;
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, ignored),
                     fs::last_write_time(file, ignored).time_since_epoch().count());
}

/// Follows links, as the jobs do. `visited` holds canonical paths, and ends any loop of links.
void stamp_folder(const fs::path& folder, std::set<fs::path>& visited, std::set<std::string>& stamps) {
  if (!visited.insert(folder).second) return;
  for (const auto& entry : fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    std::error_code ignored;
    if (!entry.is_directory(ignored)) {
      stamps.insert(stamp(entry));
    } else if (entry.is_symlink()) {
      const fs::path target = fs::canonical(entry);
      stamps.insert(fmt::format("{} -> {}\n", entry.path().string(), target.string()));
      stamp_folder(target, visited, stamps);
    } else {
      stamp_folder(entry, visited, stamps);
    }
  }
}

}  // namespace

std::vector<fs::path> find_inputs(const OptionSet& options) {
  std::vector<fs::path> inputs;
  for (const Option& option : options.all()) {
    if (option.type() != Option::Type::kPath) continue;
    for (const Option::Scalar& value : option.value()) {
      if (const auto* name = std::get_if<std::string>(&value)) add_input(option, *name, inputs);
    }
  }
  return inputs;
}

std::string stamp_inputs(const std::vector<fs::path>& inputs, const fs::path& output) {
  std::set<std::string> stamps;
  std::set<fs::path> visited{output};
  for (const fs::path& input : inputs) {
    if (fs::is_directory(input)) {
      stamp_folder(input, visited, stamps);
    } else {
      stamps.insert(stamp(input));
    }
  }
  std::string text;
  for (const std::string& line : stamps) text += line;
  return text;
}

}  // namespace rpca
