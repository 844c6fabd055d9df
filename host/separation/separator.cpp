#include "host/separation/separator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/separation/detection.hpp"
#include "host/separation/methods.hpp"
#include "host/video/open_video.hpp"
#include "host/vision/blobs.hpp"
#include "kernels/portable/evidence_kernels.hpp"

namespace rpca {
namespace {

/// The exclusion image, as one flag per pixel of the input.
std::vector<bool> read_exclusion(Device& device, const std::filesystem::path& path, const VideoInfo& video) {
  const std::unique_ptr<FrameSource> image = open_video(device, path, {}, 1);
  const VideoInfo& info = image->info();
  if (info.width != video.display_width || info.height != video.display_height) {
    throw InputError(fmt::format("{}: the exclusion image is {} x {} and the video {} x {}: make them equal",
                                 path.string(), info.width, info.height, video.display_width,
                                 video.display_height));
  }
  const auto read_as = [&]<class T>(const Frames<T>& frame) {
    image->read(0, Planes<T>(*frame));
    const std::vector<T> values = device.download(frame->matrix());
    // Masks come as 0 and 1 too.
    const T half = std::ranges::max(values) / 2;
    std::vector<bool> excluded(values.size());
    for (std::size_t pixel = 0; pixel < values.size(); ++pixel) excluded[pixel] = values[pixel] > half;
    return excluded;
  };
  return info.is_16_bit() ? read_as(device.frames<std::uint16_t>(info.width, info.height, 1))
                          : read_as(device.frames<std::uint8_t>(info.width, info.height, 1));
}

/// 255 where foreground may be, or no frame at all if that is everywhere.
Frames<std::uint8_t> allowed_pixels(Device& device, const VideoInfo& info, const SeparationOptions& options) {
  if (options.region.empty() && options.exclude.empty()) return {};
  const std::vector<bool> excluded =
      options.exclude.empty() ? std::vector<bool>() : read_exclusion(device, options.exclude, info);
  const std::vector<Index>& box = options.region;
  std::vector<std::uint8_t> allowed(info.width * info.height);
  for (Index pixel = 0; pixel < std::ssize(allowed); ++pixel) {
    const auto [row, col] = std::div(pixel, info.width);
    const Index x = clamped<Index>(std::lround(info.to_input.input_x(static_cast<double>(col))), 0,
                                   info.display_width - 1);
    const Index y = clamped<Index>(std::lround(info.to_input.input_y(static_cast<double>(row))), 0,
                                   info.display_height - 1);
    const bool is_inside =
        box.empty() || (x >= box[0] && x - box[0] < box[2] && y >= box[1] && y - box[1] < box[3]);
    allowed[pixel] = is_inside && (excluded.empty() || !excluded[y * info.display_width + x]) ? 255 : 0;
  }
  if (std::ranges::max(allowed) == 0) {
    throw InputError(
        info.name +
        ": 'separation.region' and 'separation.exclude' leave no pixel of the picture: widen them");
  }
  Frames<std::uint8_t> frame = device.frames<std::uint8_t>(info.width, info.height, 1);
  device.upload(allowed, frame->matrix());
  return frame;
}

}  // namespace

void conclude(SeparationSummary& summary, const VideoInfo& info) {
  std::vector<std::string>& warnings = summary.warnings;
  if (summary.unexplained > 0) {
    warnings.push_back(
        fmt::format("{}: {} of {} frames are like too few others to have a background, as in a flash or a "
                    "pan, and have empty masks",
                    info.name, summary.unexplained, info.frames()));
  }
  if (summary.unsteadied > 0) {
    warnings.push_back(
        fmt::format("{}: the camera's motion was not found in {} of {} frames, whose masks may be poor",
                    info.name, summary.unsteadied, info.frames()));
  }
  if (summary.scenes.size() == 1) summary.chosen.stabilise = summary.is_stabilised;
  if (!summary.solver) return;
  if (summary.chosen.method == Method::kAlm)
    warnings.insert(warnings.end(), summary.solver->warnings.begin(), summary.solver->warnings.end());
  summary.chosen.solver.lambda = summary.solver->lambda;
  summary.chosen.solver.rho = summary.solver->rho;
  summary.chosen.solver.tolerance = summary.solver->tolerance;
}

template <class T>
SeparationSummary separate(Device& device, FrameSource& source, const SeparationOptions& options,
                           const SeparationRun& run, const FrameReceiver<T>& receive) {
  validate_options(options);
  const VideoInfo& info = source.info();
  SeparationSummary summary{options};
  const Index max_hole = options.max_hole.value_or(usual_max_hole(info.width * info.height));
  summary.chosen.max_hole = max_hole;
  if (info.frames() < 3) {
    summary.warnings.push_back(info.name +
                               " has fewer than 3 frames, too few to tell foreground from background");
  }
  const Frames<std::uint8_t> allowed = allowed_pixels(device, info, options);

  const std::vector<FrameRange> ranges =
      run.ranges.empty() ? std::vector<FrameRange>{{0, info.frames()}} : run.ranges;
  double wanted = 0;
  for (const FrameRange& range : ranges) wanted += static_cast<double>(range.count);
  Index delivered = 0;

  StageClock clock(device, run);
  const auto deliver = [&](const SeparatedFrames<T>& frames, FramesView<std::uint8_t> mask) {
    for_each_few(device, mask, [&](Device& own, Index first, Index count) {
      const FramesView<std::uint8_t> few = mask.range(first, count);
      fill_holes(own, few, max_hole);
      if (allowed->count() > 0) own.launch(KeepWhere{*allowed, few});
      remove_small_blobs(own, few, options.min_area);
    });
    clock.charge("mask");
    receive(frames);
    run.after_batch(frames.first + mask.count(), summary);
    clock.charge("deliver");
    delivered += mask.count();
    run.progress.report(static_cast<double>(delivered) / wanted);
  };
  const MethodRun<T> job{device, source, run, clock, summary, deliver, ranges};
  if (options.method == Method::kAlm) {
    separate_by_scenes(job);
  } else {
    separate_by_windows(job);
  }
  conclude(summary, info);
  device.release_scratch();
  return summary;
}

template SeparationSummary separate(Device&, FrameSource&, const SeparationOptions&, const SeparationRun&,
                                    const FrameReceiver<std::uint8_t>&);
template SeparationSummary separate(Device&, FrameSource&, const SeparationOptions&, const SeparationRun&,
                                    const FrameReceiver<std::uint16_t>&);

}  // namespace rpca
