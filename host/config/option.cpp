#include "host/config/option.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "host/config/quoted_yaml.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

constexpr std::string_view kByteUnits = "KMGT";
constexpr double kLargestExactInteger = 9007199254740992.0;

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  return read_whole(text, number) ? std::optional(number) : std::nullopt;
}

/// Also takes whole numbers written as 1e3 or 10.0.
std::optional<Index> parse_integer(std::string_view text) {
  if (const auto whole = parse_number<Index>(text)) return whole;
  const auto real = parse_number<double>(text);
  if (!real || !(std::abs(*real) <= kLargestExactInteger) || *real != std::trunc(*real)) return std::nullopt;
  return static_cast<Index>(*real);
}

std::optional<bool> parse_bool(const std::string& word) {
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::optional<Index> parse_bytes(std::string_view word) {
  if (word.ends_with('b')) word.remove_suffix(word.ends_with("ib") ? 2 : 1);
  if (word.empty()) return std::nullopt;
  const auto unit = lower_case(kByteUnits).find(word.back());
  const int shift = unit == std::string_view::npos ? 0 : 10 * static_cast<int>(unit + 1);
  if (shift > 0) word.remove_suffix(1);
  if (word.ends_with(' ')) word.remove_suffix(1);
  const double bytes = std::ldexp(parse_number<double>(word).value_or(-1), shift);
  if (!(bytes >= 0 && bytes <= kLargestExactInteger)) return std::nullopt;
  return static_cast<Index>(bytes);
}

std::string format_bytes(Index bytes) {
  std::string unit;
  for (const char next : kByteUnits) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = next;
  }
  return std::to_string(bytes) + unit;
}

std::string resolve_path(const std::string& text, const std::filesystem::path& base) {
  if (text.empty() || text.starts_with(kSimulatedPrefix)) return text;
  const char* home = std::getenv("HOME");
  const std::filesystem::path whole = std::filesystem::absolute(
      home != nullptr && text.starts_with("~/") ? std::filesystem::path(home) / text.substr(2) : base / text);
  // ".." after a link leads to the parent of the link's target, so only the file system can remove it.
  std::error_code error;
  const bool climbs = std::ranges::find(whole, "..") != whole.end();
  const std::filesystem::path plain =
      climbs ? std::filesystem::weakly_canonical(whole, error) : whole.lexically_normal();
  if (error) return whole;
  return plain.has_filename() ? plain : plain.parent_path();
}

}  // namespace

Option::Option(std::string key, std::string doc, Binding binding)
    : key_(std::move(key)), doc_(std::move(doc)), binding_(std::move(binding)) {}

Option& Option::at_least(double low) {
  low_ = {low, true, true};
  return *this;
}
Option& Option::above(double low) {
  low_ = {low, false, true};
  return *this;
}
Option& Option::at_most(double high) {
  high_ = {high, true, true};
  return *this;
}
Option& Option::below(double high) {
  high_ = {high, false, true};
  return *this;
}
Option& Option::required() {
  required_ = true;
  return *this;
}
Option& Option::length(Index count) {
  length_ = count;
  return *this;
}

std::string Option::expectation() const {
  std::string text;
  switch (type()) {
    case Type::kBool:
      text = "true or false";
      break;
    case Type::kInteger:
      text = "a whole number";
      break;
    case Type::kReal:
      text = "a number";
      break;
    case Type::kText:
      text = "text";
      break;
    case Type::kPath:
      text = "a path";
      break;
    case Type::kBytes:
      text = "a size (such as 2G)";
      break;
    case Type::kChoice:
      text = "one of " + comma_list(binding_.choices);
      break;
  }
  const auto bound = [&](const Bound& limit) {
    return type() == Type::kBytes ? format_bytes(static_cast<Index>(limit.value))
                                  : fmt::format("{}", limit.value);
  };
  if (low_.set) text += (low_.inclusive ? " of at least " : " above ") + bound(low_);
  if (low_.set && high_.set) text += " and";
  if (high_.set) text += (high_.inclusive ? " up to " : " below ") + bound(high_);
  if (may_be_auto()) text += ", or auto";
  if (!is_list()) return text;
  return (length_ > 0 ? fmt::format("a list of {}, each ", length_) : "a list, each ") + text;
}

std::string Option::to_yaml(const Scalar& scalar) const {
  if (const auto* flag = std::get_if<bool>(&scalar)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<Index>(&scalar)) {
    return type() == Type::kBytes ? format_bytes(*whole) : std::to_string(*whole);
  }
  if (const auto* real = std::get_if<double>(&scalar)) {
    // YAML 1.1 readers take 1e-07 for text, and 1.0e-07 for a number.
    std::string text = fmt::format("{}", *real);
    const auto exponent = text.find('e');
    if (exponent != std::string::npos && text.find('.') == std::string::npos) text.insert(exponent, ".0");
    return text;
  }
  if (const auto* text = std::get_if<std::string>(&scalar)) {
    return type() == Type::kChoice ? *text : quoted_yaml(*text);
  }
  return "auto";
}

std::string Option::yaml() const {
  std::vector<std::string> texts;
  for (const Scalar& scalar : value()) texts.push_back(to_yaml(scalar));
  return is_list() ? '[' + comma_list(texts) + ']' : texts.front();
}

void Option::refuse(const std::string& given) const {
  constexpr std::size_t kLongestShown = 80;
  throw InputError(
      fmt::format("'{}' must be {}, not {}", key_, expectation(), given.substr(0, kLongestShown)));
}

Option::Scalar Option::parse(const std::string& text, const std::filesystem::path& base) const {
  const std::string word = lower_case(text);
  if (may_be_auto() && word == "auto") return {};
  if (text.find('\0') != std::string::npos) refuse(quoted_yaml(text));
  const auto parsed = [&](const auto& result) -> Scalar {
    if (!result) refuse(quoted_yaml(text));
    return *result;
  };
  switch (type()) {
    case Type::kBool:
      return parsed(parse_bool(word));
    case Type::kInteger:
      return parsed(parse_integer(word));
    case Type::kReal:
      return parsed(parse_number<double>(word));
    case Type::kBytes:
      return parsed(parse_bytes(word));
    case Type::kPath:
      return resolve_path(text, base);
    default:
      return text;
  }
}

bool Option::accepts(const Scalar& scalar) const {
  const auto in_range = [&](double number) {
    return number >= binding_.lowest && number <= binding_.highest &&
           (!low_.set || number > low_.value || (low_.inclusive && number == low_.value)) &&
           (!high_.set || number < high_.value || (high_.inclusive && number == high_.value));
  };
  if (const auto* whole = std::get_if<Index>(&scalar)) return in_range(static_cast<double>(*whole));
  if (const auto* real = std::get_if<double>(&scalar)) return in_range(*real);
  const auto* text = std::get_if<std::string>(&scalar);
  if (text == nullptr) return true;
  if (type() == Type::kChoice) return std::ranges::find(binding_.choices, *text) != binding_.choices.end();
  return !(required_ && text->empty());
}

void Option::check(const Value& value) const {
  if (required_ && (value.empty() || (!is_list() && value.front() == Scalar(std::string())))) {
    throw InputError(fmt::format("'{}' is missing: give {}", key_, expectation()));
  }
  const auto count = static_cast<Index>(value.size());
  if (is_list() ? length_ > 0 && count > 0 && count != length_ : count != 1) {
    refuse(fmt::format("a list of {}", count));
  }
  for (const Scalar& scalar : value) {
    if (accepts(scalar)) continue;
    const auto* text = std::get_if<std::string>(&scalar);
    refuse(text != nullptr ? quoted_yaml(*text) : to_yaml(scalar));
  }
}

void Option::assign(const std::vector<std::string>& texts, const std::filesystem::path& base) const {
  Value value;
  for (const std::string& text : texts) value.push_back(parse(text, base));
  check(value);
  binding_.set(value);
}

}  // namespace rpca
