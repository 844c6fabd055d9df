#pragma once

#include "host/config/config_file.hpp"

namespace rpca {

/// Sets some of the keys, or throws an InputError that says where the fault is.
using SetKeys = std::function<void(const OptionSet&)>;

SetKeys in_turn(SetKeys first, SetKeys second);

/// A line of a batch's list of inputs.
struct BatchEntry {
  /// Sets the job's input to a path or a pattern, each of whose matches is a run. Empty for exactly one run.
  SetKeys each;
  /// Sets the job's own keys. Empty for a bare path or pattern.
  SetKeys overrides;
  /// Empty lets the input give one.
  std::string name;
};

struct Sweep {
  std::string key;
  std::vector<SetKeys> values;
};

/// A job as a config file and a command line ask for it. The file must outlive it.
struct Request {
  std::string job;
  /// The key that each of a batch's inputs sets. Empty if the job takes none.
  std::string input_key;
  // A run's keys are set by the file, its entry, the command line and the sweeps, in that order.
  SetKeys from_file = [](const OptionSet&) {};
  std::vector<BatchEntry> entries;
  SetKeys from_command_line = [](const OptionSet&) {};
  std::vector<Sweep> sweeps;

  bool is_batch() const { return !entries.empty() || !sweeps.empty(); }

  /// Takes a config file's keys, and the entries and sweeps under its `batch` key.
  void read_config(const ConfigFile& config, const OptionSet& job_keys);
  /// Takes the words of --each, in place of any other entries.
  void set_inputs(const std::vector<std::string>& patterns);
  /// Takes `--sweep key=values`, in place of any other sweep of that key.
  void add_sweep(const Option& swept, const std::string& values);
};

}  // namespace rpca
