#include "host/batch/request.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rpca {
namespace {

constexpr const char* kEachKey = "each";
constexpr const char* kNameKey = "name";

void require_input_key(const Request& request) {
  if (request.input_key.empty())
    throw InputError(fmt::format("'{}' takes no input, so a batch of it can list none", request.job));
}

SetKeys setting(const std::string& key, const ConfigPart& value) {
  return [key, value](const OptionSet& keys) { value.assign(keys, key); };
}

BatchEntry read_entry(const ConfigPart& line, const std::string& input) {
  if (line.is_list()) return {.overrides = setting(input, line)};
  if (!line.is_group()) return {.each = setting(input, line)};
  BatchEntry entry{.overrides = [line](const OptionSet& keys) { line.apply(keys, {kEachKey, kNameKey}); }};
  bool has_input = false;
  for (const auto& [key, value] : line.entries()) {
    has_input |= key == input;
    if (key == kNameKey) entry.name = value.text();
    if (key != kEachKey) continue;
    if (value.is_list()) value.fail("'each' takes one path or pattern: give each its own line of the list");
    entry.each = setting(input, value);
  }
  if (entry.each && has_input) line.fail(fmt::format("give 'each' or '{}', not both", input));
  return entry;
}

void put_sweep(std::vector<Sweep>& sweeps, Sweep sweep) {
  std::erase_if(sweeps, [&](const Sweep& earlier) { return earlier.key == sweep.key; });
  sweeps.push_back(std::move(sweep));
}

/// Descends only into declared groups, which bounds the depth whatever the file holds.
void read_sweeps(const ConfigPart& group, const std::string& prefix, const OptionSet& keys,
                 std::vector<Sweep>& sweeps) {
  for (const auto& [word, values] : group.entries()) {
    Sweep sweep{prefix + word};
    if (values.is_group() && keys.has_group(sweep.key)) {
      read_sweeps(values, sweep.key + '.', keys, sweeps);
      continue;
    }
    for (const ConfigPart& value : values.elements()) sweep.values.push_back(setting(sweep.key, value));
    if (sweep.values.empty()) values.fail(fmt::format("the sweep of '{}' lists no value", sweep.key));
    put_sweep(sweeps, std::move(sweep));
  }
}

/// Splits at the commas outside brackets.
std::vector<std::string> split_values(const std::string& text) {
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char letter : text) {
    depth += static_cast<int>(letter == '[') - static_cast<int>(letter == ']');
    if (letter == ',' && depth == 0) {
      values.emplace_back();
    } else if (letter != ' ' || !values.back().empty()) {
      values.back() += letter;
    }
  }
  return values;
}

}  // namespace

SetKeys in_turn(SetKeys first, SetKeys second) {
  return [first = std::move(first), second = std::move(second)](const OptionSet& keys) {
    first(keys);
    second(keys);
  };
}

void Request::read_config(const ConfigFile& config, const OptionSet& job_keys) {
  from_file = [&config](const OptionSet& keys) { config.apply(keys); };
  const std::optional<ConfigPart> batch = config.batch(job_keys);
  if (!batch) return;
  for (const auto& [key, value] : batch->entries()) {
    if (key == "sweep") {
      read_sweeps(value, "", job_keys, sweeps);
    } else if (key == kBatchKey && has_own_batch_key(job_keys)) {
      from_file = in_turn(from_file, setting(key, value));
    } else if (key == "inputs") {
      require_input_key(*this);
      for (const ConfigPart& line : value.elements()) entries.push_back(read_entry(line, input_key));
      if (entries.empty()) value.fail("'batch.inputs' lists no input");
    } else {
      value.fail(fmt::format("unknown key 'batch.{}'; a batch has 'inputs' and 'sweep'", key));
    }
  }
}

void Request::set_inputs(const std::vector<std::string>& patterns) {
  require_input_key(*this);
  entries.clear();
  for (const std::string& pattern : patterns)
    entries.push_back(
        {.each = [key = input_key, pattern](const OptionSet& keys) { keys.at(key).assign({pattern}, {}); }});
}

void Request::add_sweep(const Option& swept, const std::string& values) {
  const std::string& key = swept.key();
  const bool is_bracketed = values.starts_with('[') && values.ends_with(']') && !swept.is_list();
  Sweep sweep{key};
  for (const std::string& value : split_values(is_bracketed ? values.substr(1, values.size() - 2) : values))
    sweep.values.emplace_back(
        [key = key, value](const OptionSet& keys) { assign_argument(keys.at(key), value); });
  put_sweep(sweeps, std::move(sweep));
}

}  // namespace rpca
