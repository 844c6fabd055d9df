#include "host/api/session.hpp"

#include <cblas.h>

#include <mutex>

namespace rpca {
namespace {

std::mutex counting_calls;
int calls_in_progress = 0;
int callers_blas_threads = 1;

}  // namespace

void override_options(RunOptions& options, const Execution& execution) {
  if (execution.device) options.device = *execution.device;
  if (execution.threads) options.threads = execution.threads;
  if (execution.memory) options.memory = ByteSize{*execution.memory};
}

RunListener listener_of(const Execution& execution) {
  RunListener listener;
  if (execution.on_progress) listener.progress = execution.on_progress;
  if (execution.on_note) listener.note = execution.on_note;
  if (execution.on_warning) listener.warning = execution.on_warning;
  return listener;
}

BlasThreadsKept::BlasThreadsKept() {
  const std::scoped_lock lock(counting_calls);
  if (calls_in_progress++ > 0) return;
  callers_blas_threads = openblas_get_num_threads();
  if (callers_blas_threads != 1) openblas_set_num_threads(1);
}

BlasThreadsKept::~BlasThreadsKept() {
  const std::scoped_lock lock(counting_calls);
  if (--calls_in_progress == 0) openblas_set_num_threads(callers_blas_threads);
}

inline namespace v1 {
const char* version() { return program_version(); }
}  // namespace v1

}  // namespace rpca
