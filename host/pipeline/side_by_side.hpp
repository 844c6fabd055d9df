#pragma once

#include "host/pipeline/job_context.hpp"

namespace rpca {

/// Runs equal parts of a job side by side if each can have `ample_bytes`, and otherwise in turn. Each gets
/// its own context and progress. When one fails, the others end at their next report.
void run_side_by_side(JobContext& context, Index count, Index ample_bytes,
                      const std::function<void(JobContext&, Index, const Progress&)>& part);

}  // namespace rpca
