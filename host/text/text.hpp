#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace rpca {

/// Only ASCII letters change, whatever locale the process has.
constexpr char lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = lower_case(letter);
  return lower;
}

/// Whether all of `text` is a number as C writes it.
template <class Number>
bool read_whole(std::string_view text, Number& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

/// As in "a, b, c".
inline std::string comma_list(const std::vector<std::string>& words) {
  std::string list;
  for (const std::string& word : words) list.append(&word == words.data() ? "" : ", ").append(word);
  return list;
}

/// In any letter case. `extensions` are in lower case, with their dots.
inline bool has_extension(const std::filesystem::path& file,
                          std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, lower_case(file.extension().native())) > 0;
}

}  // namespace rpca
