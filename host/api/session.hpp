#pragma once

#include "host/pipeline/run_job.hpp"
#include "rpca/execution.hpp"

namespace rpca {

/// Sets what the execution names, and leaves the rest.
void override_options(RunOptions& options, const Execution& execution);

RunListener listener_of(const Execution& execution);

/// OpenBLAS has one thread count for the whole process, and the CPU back end needs it to be 1. This gives
/// the caller's back when the last of the calls in progress ends.
class BlasThreadsKept {
 public:
  BlasThreadsKept();
  BlasThreadsKept(const BlasThreadsKept&) = delete;
  BlasThreadsKept& operator=(const BlasThreadsKept&) = delete;
  ~BlasThreadsKept();
};

}  // namespace rpca
