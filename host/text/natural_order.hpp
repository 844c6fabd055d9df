#pragma once

#include <string_view>

namespace rpca {

/// Orders names as people count: "frame_2" before "Frame_10".
bool natural_less(std::string_view left, std::string_view right);

}  // namespace rpca
