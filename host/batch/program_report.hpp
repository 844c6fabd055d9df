#pragma once

// How the program reports on a run. A batch reads this back from the runs that it starts.

#include <string_view>

namespace rpca {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

inline constexpr std::string_view kErrorPrefix = "error: ";
inline constexpr std::string_view kWarningPrefix = "warning: ";

}  // namespace rpca
