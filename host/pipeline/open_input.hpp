#pragma once

#include "host/pipeline/job_context.hpp"
#include "host/video/frame_source.hpp"
#include "host/video/video_options.hpp"

namespace rpca {

/// Opens a file or a simulated camera on the job's device.
std::unique_ptr<FrameSource> open_source(JobContext& context, const std::filesystem::path& input,
                                         const VideoOptions& options);
/// On another device. `threads` is the most that it decodes with.
std::unique_ptr<FrameSource> open_source(Device& device, const std::filesystem::path& input,
                                         const VideoOptions& options, int threads);

/// Lists a source under `inputs` in the summary, and passes its warnings on.
void list_input(JobContext& context, const std::filesystem::path& input, const VideoInfo& info);

/// Opens a source, and lists it.
std::unique_ptr<FrameSource> open_input(JobContext& context, const std::filesystem::path& input,
                                        const VideoOptions& options);

}  // namespace rpca
