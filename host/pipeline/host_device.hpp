#pragma once

#include "host/device/open_device.hpp"
#include "host/pipeline/job_context.hpp"

namespace rpca {

/// The job's threads as a device, for tasks that work mostly on the host even where the job has a GPU.
inline std::unique_ptr<Device> open_host_device(const JobContext& context) {
  return context.device().shares_host_memory() ? context.device().fork()
                                               : open_device("cpu", context.threads());
}

}  // namespace rpca
