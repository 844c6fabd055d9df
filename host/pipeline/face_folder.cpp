#include "host/pipeline/face_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/pipeline/folder_rules.hpp"
#include "host/text/natural_order.hpp"
#include "host/video/image_files.hpp"
#include "rpca/error.hpp"

namespace rpca {
namespace {

/// Numbered names that never repeat, such as 1.pgm or IMG_0042.jpg, are not those of people.
FaceFolder name_by_files(std::vector<NamedImage> images, const std::filesystem::path& folder) {
  std::set<std::string> people;
  bool has_digits = false;
  for (auto& [file, person] : images) {
    const std::string name = file.filename().string();
    person = name.substr(0, name.find('.'));
    people.insert(person);
    has_digits |= person.find_first_of("0123456789") != std::string::npos;
  }
  if (people.size() < images.size()) return {std::move(images)};
  if (has_digits) {
    throw InputError(
        fmt::format("{}: names such as {} do not say whose face it is: make a subfolder for each person, or "
                    "give --person NAME "
                    "if they all show one",
                    folder.string(), images.front().file.filename().string()));
  }
  return {std::move(images),
          {folder.string() + ": each image is taken for another person, named after its file. If they show "
                             "one, give --person NAME"}};
}

}  // namespace

std::vector<std::filesystem::path> images_under(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::vector<fs::path> files;
  try {
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
      std::error_code ignored;
      if (entry->is_directory(ignored)) {
        // The pictures among the results of a run are not inputs.
        if (entry->path().filename().string().starts_with('.') ||
            fs::exists(entry->path() / kRecordName, ignored)) {
          entry.disable_recursion_pending();
        }
      } else if (is_image_file(entry->path())) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: cannot list the folder: {}", folder.string(), error.code().message()));
  }
  if (files.empty()) {
    throw InputError(folder.string() +
                     ": no images found. Name a folder of PNG, JPEG, TIFF, PGM, BMP or GIF files");
  }
  std::ranges::sort(
      files, [](const fs::path& a, const fs::path& b) { return natural_less(a.native(), b.native()); });
  return files;
}

FaceFolder list_faces(const std::filesystem::path& folder, const std::string& person) {
  if (!person.empty() && std::filesystem::is_regular_file(folder)) return {{{folder, person}}};
  FaceFolder listed;
  std::vector<NamedImage> loose;
  for (const std::filesystem::path& file : images_under(folder)) {
    const std::filesystem::path within = file.lexically_relative(folder);
    if (person.empty() && !within.has_parent_path()) {
      loose.push_back({file});
    } else {
      listed.images.push_back({file, person.empty() ? within.begin()->string() : person});
    }
  }
  if (listed.images.empty()) return name_by_files(std::move(loose), folder);
  if (!loose.empty()) {
    listed.warnings.push_back(
        fmt::format("{} images, such as {}, are in no person's subfolder and are left out", loose.size(),
                    loose.front().file.string()));
  }
  return listed;
}

}  // namespace rpca
