#include "host/config/option_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/text/text.hpp"

namespace rpca {
namespace {

/// Counts insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return lower_case(a[i - 1]) == lower_case(b[j - 1]);
  };
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& here = cost[i][j];
      here = std::max(i, j);
      if (i == 0 || j == 0) continue;
      here = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) here = std::min(here, cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

}  // namespace

std::string nearest_word(const std::string& word, const std::vector<std::string>& candidates) {
  constexpr std::size_t kLongestCompared = 100;
  const std::string_view given = std::string_view(word).substr(0, kLongestCompared);
  // A right name in the wrong group is as near as one typing slip.
  const auto distance = [&](const std::string& candidate) {
    const std::size_t whole = edit_distance(given, candidate);
    return std::pair(std::min(whole, 1 + edit_distance(last_part(given), last_part(candidate))), whole);
  };
  return *std::ranges::min_element(candidates, {}, distance);
}

Option& OptionSet::insert(const std::string& key, const std::string& doc, Option::Binding binding) {
  const std::string whole = prefix_ + key;
  const auto clashes = [&](const Option& other) {
    return other.key() == whole || whole.starts_with(other.key() + '.');
  };
  if (has_group(whole) || std::ranges::any_of(options_, clashes)) {
    throw Error(fmt::format("internal error: the key '{}' is declared twice", whole));
  }
  return options_.emplace_back(whole, doc, std::move(binding));
}

bool OptionSet::has_group(const std::string& key) const {
  return std::ranges::any_of(options_,
                             [&](const Option& option) { return option.key().starts_with(key + '.'); });
}

const Option& OptionSet::at(const std::string& key) const {
  std::vector<std::string> keys;
  for (const Option& option : options_) {
    if (option.key() == key) return option;
    if (option.key().starts_with(key + '.')) {
      throw InputError(
          fmt::format("'{}' is a group of keys: set one of them, such as '{}'", key, option.key()));
    }
    keys.push_back(option.key());
    for (auto dot = option.key().find('.'); dot != std::string::npos; dot = option.key().find('.', dot + 1)) {
      keys.push_back(option.key().substr(0, dot));
    }
  }
  if (key.find("\u00A0") != std::string::npos) {
    throw InputError(
        fmt::format("the key '{}' holds a no-break space, as pasted text may: type its spaces again", key));
  }
  throw InputError(
      fmt::format("unknown key '{}'; the nearest valid key is '{}'", key, nearest_word(key, keys)));
}

void OptionSet::validate() const {
  for (const Option& option : options_) option.validate();
}

}  // namespace rpca
