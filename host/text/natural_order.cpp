#include "host/text/natural_order.hpp"

#include <utility>

#include "host/text/text.hpp"

namespace rpca {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Removes the digits at the start of `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  while (digits.starts_with('0')) digits.remove_prefix(1);
  return digits;
}

}  // namespace

bool natural_less(std::string_view left, std::string_view right) {
  const bool wins_tie = left < right;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      const std::string_view a = take_number(left);
      const std::string_view b = take_number(right);
      if (a != b) return std::pair(a.size(), a) < std::pair(b.size(), b);
    } else {
      const auto a = static_cast<unsigned char>(lower_case(left[0]));
      const auto b = static_cast<unsigned char>(lower_case(right[0]));
      if (a != b) return a < b;
      left.remove_prefix(1);
      right.remove_prefix(1);
    }
  }
  return left.empty() && right.empty() ? wins_tie : left.empty();
}

}  // namespace rpca
