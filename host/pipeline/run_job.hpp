#pragma once

#include "host/pipeline/job.hpp"

namespace rpca {

/// What every job takes.
struct RunOptions {
  std::optional<std::filesystem::path> output;
  std::string device = "auto";
  std::optional<int> threads;
  std::optional<ByteSize> memory;
  /// Not a config key, so that no file can ask for the loss of results.
  bool overwrite = false;
  /// Seconds between checkpoints.
  std::optional<double> checkpoint;
  /// Makes the run one task of a larger one, which keeps a finished result even with `overwrite`.
  std::optional<Shard> shard;
  /// The same for the task that joins the shards. It refuses to do their work.
  bool is_merge = false;
};

void declare(OptionSet& set, RunOptions& options);

const char* program_version();

/// Sets the keys that the summary.json of every run and batch starts with.
Summary start_summary(const Summary& summary, const std::string& job, const std::string& device);

/// As in "track-cam1".
std::string run_name(const JobInfo& info, const OptionSet& settings);
/// The folder that a run writes to when it is given none.
std::filesystem::path default_output(const std::string& name);

enum class RunOutcome { kDone, kUpToDate };

/// Checks the job's options and inputs, runs it, and leaves its outputs, config.yaml and summary.json in the
/// output folder. If it throws, the folder is as it was, but for checkpoints that the same call resumes from.
RunOutcome run_job(Job& job, RunOptions options, const RunListener& listener = {});

/// Throws what a run on the device of `options`, "cpu" or "cuda", would throw before its work.
void check_run(Job& job, const RunOptions& options);

/// The config file of the run that has left shards or results in a folder. Throws InputError.
std::filesystem::path config_of_run(const std::filesystem::path& folder);

}  // namespace rpca
