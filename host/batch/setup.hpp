#pragma once

#include "host/batch/request.hpp"
#include "host/pipeline/run_job.hpp"

namespace rpca {

/// What `submit` asks Slurm for. docs/clusters.md explains each.
struct SlurmOptions {
  std::optional<Index> tasks;
  std::optional<Index> at_once;
  std::optional<int> cpus;
  std::optional<int> gpus;
  std::optional<ByteSize> memory;
  std::string time;
  std::string partition;
  std::string account;
  Index requeues = 20;
  std::vector<std::string> options;
  std::vector<std::string> setup;
};

void declare(OptionSet& set, SlurmOptions& options);

/// The keys that say where the runs of a config file go, and that no single run reads.
struct SpreadOptions {
  std::optional<int> workers;
  SlurmOptions slurm;
};

void declare(OptionSet& set, SpreadOptions& options);

/// A new instance of a job, with every key that a config file may set.
struct JobSetup {
  explicit JobSetup(const std::string& job_name);
  JobSetup(const JobSetup&) = delete;
  JobSetup& operator=(const JobSetup&) = delete;

  /// Sets the keys that the file and the command line give to all runs. Throws InputError.
  void apply(const Request& request);

  std::unique_ptr<Job> job;
  RunOptions options;
  SpreadOptions spread;
  /// The job's own.
  OptionSet job_keys;
  OptionSet all_keys;
};

}  // namespace rpca
