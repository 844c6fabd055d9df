#include "host/io/cell_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace rpca {
namespace {

using namespace std::string_view_literals;

constexpr std::array kSpaces{" "sv, "\t"sv, "\u00A0"sv, "\u202F"sv, "\u200B"sv, "\uFEFF"sv, "\x1A"sv};
constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNowhere = std::string_view::npos;

/// Whether the mark at `at` could separate thousands.
bool could_group(std::string_view text, std::size_t at) {
  const std::size_t start = text.substr(0, at).find_last_not_of(kDigits) + 1;
  const std::size_t end = std::min(text.find_first_not_of(kDigits, at + 1), text.size());
  const bool leads = text.find_first_of(kDigits) == start;
  return end == at + 4 && at > start && at - start <= 3 && !(leads && text[start] == '0') &&
         text.find_first_of("eE") == kNowhere;
}

void replace_all(std::string& text, std::string_view from, char to) {
  for (std::size_t at = text.find(from); at != kNowhere; at = text.find(from, at + 1)) {
    text.erase(at + 1, from.size() - 1)[at] = to;
  }
}

}  // namespace

std::string_view trim_spaces(std::string_view cell) {
  for (std::size_t before = 0; cell.size() != before;) {
    before = cell.size();
    for (const std::string_view space : kSpaces) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  return cell;
}

std::string plain_column_name(std::string_view cell) {
  if (cell.starts_with('#')) cell.remove_prefix(1);
  return lower_case(trim_cell(cell.substr(0, cell.find_first_of("(["))));
}

bool is_unit(std::string_view cell) {
  constexpr std::array kUnits{""sv,   "-"sv,  "#"sv,  "s"sv,  "ms"sv,    "m"sv,      "cm"sv,    "mm"sv,
                              "um"sv, "µm"sv, "nm"sv, "px"sv, "pixel"sv, "pixels"sv, "frames"sv};
  return std::ranges::count(kUnits, plain_column_name(cell)) > 0;
}

char proven_decimal_mark(std::string_view cell) {
  const std::size_t last = cell.find_last_of(".,");
  if (last == kNowhere || cell.find_first_not_of("0123456789.,+-eE ") != kNowhere) return 0;
  const std::size_t first = cell.find_first_of(".,");
  if (first == last) return could_group(cell, last) ? '\0' : cell[last];
  return cell[first] == cell[last] ? '\0' : cell[last];
}

std::optional<double> parse_cell_number(std::string_view cell, char decimal_mark) {
  std::string text = lower_case(cell);
  for (const std::string_view nothing : {"", "na", "n/a", "#n/a", "null", "none", "-"}) {
    if (text == nothing) return std::nan("");
  }
  replace_all(text, "\u2212", '-');
  for (const std::string_view space : {"\u00A0", "\u202F", "\u2019", "'"}) replace_all(text, space, ' ');
  if (text.starts_with('+')) text.erase(0, 1);

  const char proven = proven_decimal_mark(text);
  if (proven != 0) decimal_mark = proven;
  if (decimal_mark == 0 && text.find(',') != kNowhere) return std::nullopt;
  std::string digits;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == (decimal_mark == 0 ? '.' : decimal_mark)) {
      digits += '.';
    } else if (text[at] != '.' && text[at] != ',' && text[at] != ' ') {
      digits += text[at];
    } else if (!could_group(text, at) || digits.find('.') != kNowhere) {
      return std::nullopt;
    }
  }
  double value = 0;
  if (!read_whole(digits, value) || std::isinf(value)) return std::nullopt;
  return value;
}

}  // namespace rpca
