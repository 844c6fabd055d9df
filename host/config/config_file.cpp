#include "host/config/config_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>

#include "host/config/yaml_text.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

constexpr const char* kJobKey = "job";
constexpr const char* kVersionKey = "format_version";

std::string read_config_text(const std::filesystem::path& path) {
  constexpr std::size_t kLargest = std::size_t{1} << 22;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::string block(std::size_t{1} << 16, '\0');
  while (file && text.size() <= kLargest) {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    text.append(block, 0, static_cast<std::size_t>(file.gcount()));
  }
  if (text.size() > kLargest) {
    throw InputError(fmt::format("{}: a config file may have {} MiB; --config takes a YAML file",
                                 path.string(), kLargest >> 20));
  }
  if (!file.eof()) {
    throw InputError(fmt::format("{}: cannot read the config file: {}", path.string(), std::strerror(errno)));
  }
  return text;
}

std::string scalar_text(const Option& option, const YAML::Node& node) {
  if (node.IsScalar()) return node.Scalar();
  if (node.IsNull() && option.may_be_auto()) return "auto";
  const char* given = node.IsMap() ? "a group of keys" : "a list";
  throw InputError(fmt::format("'{}' must be {}, not {}", option.key(), option.expectation(),
                               node.IsNull() ? "empty" : given));
}

/// Never looks deeper than a list of scalars, so aliases cannot multiply the work.
std::vector<std::string> texts_of(const Option& option, const YAML::Node& node) {
  if (option.is_list() && node.IsNull()) return {};
  if (!option.is_list() || !node.IsSequence()) return {scalar_text(option, node)};
  constexpr std::size_t kLargestList = std::size_t{1} << 24;
  std::vector<std::string> texts;
  std::size_t bytes = 0;
  for (const auto& element : node) {
    bytes += texts.emplace_back(scalar_text(option, element)).size();
    if (bytes > kLargestList) throw InputError(fmt::format("the list '{}' is too long", option.key()));
  }
  return texts;
}

/// Splits "mask, blobs" where the elements cannot hold a comma themselves.
std::vector<std::string> split_list(const Option& option, const std::string& text) {
  if (!option.is_list() || option.type() == Option::Type::kPath || option.type() == Option::Type::kText) {
    return {text};
  }
  std::vector<std::string> texts;
  std::istringstream stream(text);
  for (std::string element; std::getline(stream >> std::ws, element, ',');) {
    texts.push_back(element.substr(0, element.find_last_not_of(' ') + 1));
  }
  return texts;
}

/// In a file, "12,5" is as likely one number with a decimal comma as a list of two.
void check_not_decimal(const Option& option, const std::string& text) {
  if (option.type() != Option::Type::kReal || std::ranges::count(text, ',') != 1 ||
      text.find_first_not_of("0123456789,+-") != std::string::npos) {
    return;
  }
  throw InputError(fmt::format("'{}' must be {}, not {}: write a decimal point{}", option.key(),
                               option.expectation(), text,
                               option.is_list() ? ", or put a list in brackets" : ""));
}

}  // namespace

bool has_own_batch_key(const OptionSet& options) {
  return std::ranges::count(options.all(), kBatchKey, &Option::key) > 0;
}

class ConfigFile::Document {
 public:
  explicit Document(std::filesystem::path path) : path_(std::move(path)) {
    parse();
    if (const YAML::Node version = std::as_const(root_)[kVersionKey]) {
      int number = 0;
      if (!YAML::convert<int>::decode(version, number) || number < 1) {
        fail(version.Mark(), fmt::format("'{}' must be {}, or left out", kVersionKey, kConfigFormatVersion));
      }
      if (number > kConfigFormatVersion) {
        fail(version.Mark(), fmt::format("this file has format version {}, and this program reads up to {}: "
                                         "run it with a newer rpca-gpu",
                                         number, kConfigFormatVersion));
      }
    }
  }

  bool has_job() const { return root_[kJobKey].IsDefined(); }

  std::string job(const std::vector<std::string>& names) const {
    const YAML::Node node = root_[kJobKey];
    if (node && std::ranges::find(names, node.Scalar()) != names.end()) return node.Scalar();
    const std::string list = comma_list(names);
    if (!node) fail(root_.Mark(), fmt::format("'job' is missing: add 'job: NAME', with one of {}", list));
    fail(node.Mark(), fmt::format("unknown job '{}'; the nearest is '{}' (the jobs are {})", node.Scalar(),
                                  nearest_word(node.Scalar(), names), list));
  }

  const YAML::Node& root() const { return root_; }

  void apply(const OptionSet& options, const YAML::Node& group,
             const std::vector<std::string>& except) const {
    std::map<std::string, int> lines;
    apply_group(options, group, "", except, lines);
  }

  void assign(const OptionSet& options, const std::string& key, const YAML::Node& value,
              const YAML::Mark& mark) const {
    try {
      const Option& option = options.at(key);
      if (value.IsScalar()) check_not_decimal(option, value.Scalar());
      option.assign(value.IsScalar() ? split_list(option, value.Scalar()) : texts_of(option, value),
                    path_.parent_path());
    } catch (const InputError& error) {
      fail(mark, error.what());
    }
  }

  [[noreturn]] void fail(const YAML::Mark& mark, const std::string& problem) const {
    throw InputError(fmt::format("{}, line {}: {}", path_.string(), std::max(mark.line, 0) + 1, problem));
  }

 private:
  void parse() {
    try {
      root_ = load_yaml(read_config_text(path_));
    } catch (const YAML::Exception& error) {
      fail(error.mark, error.msg);
    }
    if (!root_.IsMap()) fail({}, "not a config file: expected lines of 'key: value', such as 'job: track'");
  }

  /// Descends only into declared groups, which bounds the depth whatever the file holds.
  void apply_group(const OptionSet& options, const YAML::Node& group, const std::string& prefix,
                   const std::vector<std::string>& except, std::map<std::string, int>& lines) const {
    for (const auto& entry : group) {
      const YAML::Mark mark = entry.first.Mark();
      if (!entry.first.IsScalar()) fail(mark, "a key must be a plain word");
      const std::string key = prefix + entry.first.Scalar();
      if (const auto [first, is_new] = lines.emplace(key, mark.line + 1); !is_new) {
        fail(mark, fmt::format("'{}' is already set on line {}: remove one of the two", key, first->second));
      }
      if (std::ranges::find(except, key) != except.end()) continue;
      if (options.has_group(key) && (entry.second.IsMap() || entry.second.IsNull())) {
        apply_group(options, entry.second, key + '.', except, lines);
        continue;
      }
      assign(options, key, entry.second, mark);
    }
  }

  std::filesystem::path path_;
  YAML::Node root_;
};

ConfigFile::ConfigFile(const std::filesystem::path& path) : document_(std::make_unique<Document>(path)) {}
ConfigFile::~ConfigFile() = default;

bool ConfigFile::has_job() const { return document_->has_job(); }
std::string ConfigFile::job(const std::vector<std::string>& names) const { return document_->job(names); }
void ConfigFile::apply(const OptionSet& options) const {
  std::vector<std::string> not_options{kJobKey, kVersionKey};
  if (batch(options)) not_options.emplace_back(kBatchKey);
  document_->apply(options, document_->root(), not_options);
}

struct ConfigPart::Place {
  const ConfigFile::Document& document;
  YAML::Node node;
};

std::optional<ConfigPart> ConfigFile::batch(const OptionSet& options) const {
  const YAML::Node node = document_->root()[kBatchKey];
  if (!node || (!node.IsMap() && has_own_batch_key(options))) return std::nullopt;
  return ConfigPart({*document_, node});
}

ConfigPart::ConfigPart(const Place& place) : place_(std::make_shared<Place>(place)) {}

bool ConfigPart::is_list() const { return place_->node.IsSequence(); }
bool ConfigPart::is_group() const { return place_->node.IsMap(); }

std::string ConfigPart::text() const {
  if (!place_->node.IsScalar()) fail("expected one plain value here");
  return place_->node.Scalar();
}

std::vector<ConfigPart> ConfigPart::elements() const {
  if (!is_list()) return {*this};
  std::vector<ConfigPart> parts;
  for (const YAML::Node& element : place_->node) parts.push_back(ConfigPart({place_->document, element}));
  return parts;
}

std::vector<std::pair<std::string, ConfigPart>> ConfigPart::entries() const {
  if (!is_group()) fail("expected lines of 'key: value' here");
  std::vector<std::pair<std::string, ConfigPart>> parts;
  for (const auto& entry : place_->node) {
    const ConfigPart key({place_->document, entry.first});
    if (std::ranges::count(parts, key.text(), &std::pair<std::string, ConfigPart>::first) > 0)
      key.fail(fmt::format("'{}' is already set: remove one of the two", key.text()));
    parts.emplace_back(key.text(), ConfigPart({place_->document, entry.second}));
  }
  return parts;
}

void ConfigPart::assign(const OptionSet& options, const std::string& key) const {
  place_->document.assign(options, key, place_->node, place_->node.Mark());
}

void ConfigPart::apply(const OptionSet& options, const std::vector<std::string>& except) const {
  place_->document.apply(options, place_->node, except);
}

void ConfigPart::fail(const std::string& problem) const {
  place_->document.fail(place_->node.Mark(), problem);
}

void assign_argument(const Option& option, const std::string& text) {
  if (!option.is_list() || !text.starts_with('[')) return option.assign(split_list(option, text), {});
  try {
    option.assign(texts_of(option, load_yaml(text)), {});
  } catch (const YAML::Exception& error) {
    throw InputError(fmt::format("'{}' is not a valid list such as [a, b]: {}", option.key(), error.msg));
  }
}

std::string to_config_text(const std::string& job, const OptionSet& options) {
  std::string text = fmt::format("{}: {}\n{}: {}\n", kVersionKey, kConfigFormatVersion, kJobKey, job);
  std::string previous;
  for (const Option& option : options.all()) {
    const std::string& key = option.key();
    std::string indent;
    std::size_t start = 0;
    for (auto dot = key.find('.'); dot != std::string::npos; dot = key.find('.', start)) {
      if (!previous.starts_with(key.substr(0, dot + 1))) {
        text += fmt::format("{}{}:\n", indent, key.substr(start, dot - start));
      }
      indent += "  ";
      start = dot + 1;
    }
    text += fmt::format("{}{}: {}\n", indent, key.substr(start), option.yaml());
    previous = key;
  }
  return text;
}

}  // namespace rpca
