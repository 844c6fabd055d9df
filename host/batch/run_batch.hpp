#pragma once

#include "host/batch/plan.hpp"

namespace rpca {

/// What one shard of a batch does of one of its runs.
struct BatchTask {
  std::size_t run;
  Shard share;
};

/// Shards take the runs in turn. If there are more shards than runs, several share each run.
std::vector<BatchTask> tasks_of(Shard shard, std::size_t runs);

/// Runs the job of `setup`, or the batch of it that `request` asks for, which needs an output folder.
///
/// Each run of a batch is a process of its own, so that not even a crash stops the others. At the end it
/// throws if any run has failed: an InputError if all that did had bad input.
void run_request(const Request& request, const JobSetup& setup, const RunListener& listener);

}  // namespace rpca
