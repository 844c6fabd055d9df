#pragma once

#include "host/batch/setup.hpp"

namespace rpca {

inline constexpr const char* kBatchTableName = "batch.csv";

struct PlannedRun {
  /// Of its folder, within the batch's.
  std::string name;
  std::vector<std::string> inputs;
  /// One for each swept key.
  std::vector<Option::Value> swept;
  /// A config file with the job's own keys.
  std::string config;
};

/// A request with its patterns matched and every key settled.
struct Plan {
  JobInfo job;
  bool is_batch = false;
  std::vector<PlannedRun> runs;
  std::vector<std::string> swept_keys;
  /// Lines of YAML: the keys that all runs start from, and the `batch` key.
  std::string shared_keys;
  std::string batch_keys;

  /// A config file that gives the same runs wherever it lies, whatever files appear.
  std::string config(RunOptions options, std::optional<int> workers) const;
};

/// Patterns never match within `output`. A fault in the settings is an InputError, and a missing input is
/// not.
Plan make_plan(const Request& request, const std::filesystem::path& output);

/// A value as people write it in a table or a name.
std::string plain_text(const Option::Value& value);

}  // namespace rpca
