#include "host/video/image_files.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "host/text/natural_order.hpp"
#include "host/text/text.hpp"
#include "rpca/error.hpp"

namespace rpca {
namespace {

namespace fs = std::filesystem;

bool is_image_name(const fs::path& name) {
  return !name.string().starts_with('.') &&
         has_extension(name, {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".pnm",
                              ".bmp", ".gif", ".webp", ".jp2"});
}

}  // namespace

bool is_image_file(const fs::path& file) {
  if (is_image_name(file.filename())) return true;
  if (std::error_code ignored;
      file.filename().string().starts_with('.') || !fs::is_regular_file(file, ignored))
    return false;
  constexpr std::array<std::string_view, 6> kSignatures = {"GIF87a",       "GIF89a", "\x89PNG",
                                                           "\xFF\xD8\xFF", "P5\n",   "P6\n"};
  std::string start(6, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return std::ranges::any_of(kSignatures,
                             [&](std::string_view signature) { return start.starts_with(signature); });
}

std::vector<fs::path> list_images(const fs::path& folder_or_pattern) {
  std::error_code error;
  const bool is_folder = fs::is_directory(folder_or_pattern, error);
  const fs::path folder = is_folder ? folder_or_pattern : fs::absolute(folder_or_pattern).parent_path();
  const std::string pattern = is_folder ? "*" : folder_or_pattern.filename().string();

  const fs::directory_iterator entries(folder, error);
  if (error)
    throw InputError(fmt::format("{}: cannot list the folder: {}", folder.string(), error.message()));
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = entry.path().filename();
    // A broken link stays in, to be reported: leaving it out would drop a frame in silence.
    if (fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0 && is_image_file(entry.path()) &&
        !entry.is_directory(error)) {
      files.push_back(entry.path());
    }
  }
  // Among frames with extensions, one without is a stray, such as frame_1.png.bak.
  const auto is_unnamed = [](const fs::path& file) { return !is_image_name(file.filename()); };
  if (2 * std::ranges::count_if(files, is_unnamed) <= std::ssize(files)) std::erase_if(files, is_unnamed);
  if (files.empty()) {
    throw InputError(
        fmt::format("{}: no images found. Name a video file, or a folder or pattern of PNG, JPEG, "
                    "TIFF, PGM, BMP or GIF files",
                    folder_or_pattern.string()));
  }
  std::ranges::sort(
      files, [](const fs::path& a, const fs::path& b) { return natural_less(a.native(), b.native()); });
  return files;
}

}  // namespace rpca
