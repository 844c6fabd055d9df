#pragma once

#include <string>

namespace rpca {

/// One line of YAML that reads back as exactly this text.
std::string quoted_yaml(const std::string& text);

}  // namespace rpca
