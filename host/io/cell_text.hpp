#pragma once

// The meaning of one cell of a table.

#include <optional>
#include <string>
#include <string_view>

#include "host/text/text.hpp"

namespace rpca {

/// Without outer spaces, no-break and zero-width ones included.
std::string_view trim_spaces(std::string_view cell);

/// The same, and quick for the many cells that have none.
inline std::string_view trim_cell(std::string_view cell) {
  const auto is_visible = [](char letter) { return static_cast<signed char>(letter) > ' '; };
  return cell.empty() || (is_visible(cell.front()) && is_visible(cell.back())) ? cell : trim_spaces(cell);
}

/// A column's name in lower case, without a leading `#` or a unit in brackets.
std::string plain_column_name(std::string_view cell);

/// Whether it could be a cell of a row of units under the header.
bool is_unit(std::string_view cell);

/// The decimal mark that a number proves its file to use, or 0: "1,5" proves a comma, and "1,234" nothing.
char proven_decimal_mark(std::string_view cell);

/// NaN for a cell that stands for no value, and nothing if it is no finite number. `decimal_mark` settles
/// "1,234" and "1.234"; if it is 0, the first is refused.
std::optional<double> parse_cell_number(std::string_view cell, char decimal_mark);

}  // namespace rpca
