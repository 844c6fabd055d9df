#pragma once

#include <filesystem>
#include <vector>

namespace rpca {

/// Whether a file is not hidden, and has the extension or the first bytes of an image.
bool is_image_file(const std::filesystem::path& file);

/// The images in a folder, or those that match a pattern with *, ? or [] in its last part, in natural order.
/// Letter case is ignored, and so are hidden files and those without an image's extension,
/// unless most of the images have none.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder_or_pattern);

}  // namespace rpca
