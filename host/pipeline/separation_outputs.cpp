#include "host/pipeline/separation_outputs.hpp"

#include <algorithm>

#include "host/pipeline/solver_report.hpp"
#include "host/separation/background_model.hpp"
#include "host/vision/blobs.hpp"
#include "host/vision/peaks.hpp"
#include "kernels/portable/display_kernels.hpp"
#include "kernels/portable/evidence_kernels.hpp"

namespace rpca {
namespace {

/// The largest sample of each frame, and at least 1.
template <class T>
std::vector<float> largest_of(Device& device, FramesView<const T> frames) {
  std::vector<PeakQuery> whole_frames(frames.count());
  for (Index frame = 0; frame < frames.count(); ++frame) {
    whole_frames[frame].frame = frame;
    whole_frames[frame].window = {0, 0, checked_int(frames.width()), checked_int(frames.height())};
  }
  std::vector<float> largest;
  for (const std::optional<Peak>& peak : find_peaks<T>(device, frames, whole_frames)) {
    largest.push_back(static_cast<float>(peak ? greater<int>(peak->value, 1) : 1));
  }
  return largest;
}

/// Deep images often use a sliver of their range, which would show as black.
LevelRange shown_range(Device& device, FrameSource& source) {
  const VideoInfo& video = source.info();
  if (!video.is_16_bit()) return {0, static_cast<float>(video.largest_sample())};
  const auto first = device.frames<std::uint16_t>(video.width, video.height, 1);
  source.read(0, Planes<std::uint16_t>(*first));
  constexpr Index kEnoughPixels = 1 << 16;
  return range_in_use(device, video, Probe(device, video.width * video.height, kEnoughPixels), *first);
}

}  // namespace

void declare(OptionSet& set, SaveOptions& options) {
  set.add("save", options.save,
          {{"background", Saved::kBackground},
           {"foreground", Saved::kForeground},
           {"mask", Saved::kMask},
           {"blobs", Saved::kBlobs},
           {"overlay", Saved::kOverlay}},
          "What to write.")
      .required();
  set.add("format", options.format,
          {{"video", PictureFormat::kVideo}, {"png", PictureFormat::kPng}, {"npy", PictureFormat::kNpy}},
          "The form of the pictures. With npy the overlay is still a video.");
  set.add("foreground", options.foreground,
          {{"signed", ForegroundScale::kSigned}, {"display", ForegroundScale::kDisplay}},
          "signed is the frame less its background: as floats in npy, and otherwise halved around mid-gray. "
          "display stretches each frame's to the full range.");
}

SeparationOutputs::SeparationOutputs(JobContext& context, FrameSource& source, bool has_colour,
                                     const SaveOptions& options, const std::string& suffix)
    : context_(context), video_(source.info()), options_(options) {
  const VideoInfo& video = video_;
  const auto is_saved = [&](Saved what) { return std::ranges::count(options.save, what) > 0; };
  const auto add = [&](Saved what, const PictureStream::Kind& kind) {
    if (!is_saved(what)) return;
    streams_.try_emplace(what, context, video, kind);
    stream_memory_ += PictureStream::memory(video, kind);
  };
  const PictureFormat format = options.format;
  const bool is_npy = format == PictureFormat::kNpy;
  const bool is_signed = options.foreground == ForegroundScale::kSigned;
  add(Saved::kMask, {"mask" + suffix, format, format == PictureFormat::kVideo ? 1 : 8, false, true});
  add(Saved::kBackground, {"background" + suffix, format, video.bit_depth, has_colour, false});
  add(Saved::kForeground,
      {"foreground" + suffix, format, is_npy && is_signed ? 32 : video.bit_depth, false, is_signed});
  add(Saved::kOverlay, {"overlay" + suffix, is_npy ? PictureFormat::kVideo : format, 8, true, false});
  if (is_saved(Saved::kOverlay)) shown_ = shown_range(context.device(), source);
  if (is_saved(Saved::kBlobs)) blobs_output_ = context.output("blobs" + suffix + ".csv");
}

void SeparationOutputs::prepare(SeparationRun& run) const {
  run.wants_background |= streams_.contains(Saved::kBackground) || streams_.contains(Saved::kForeground);
  if (streams_.contains(Saved::kForeground) || streams_.contains(Saved::kOverlay))
    run.receiver_bytes_per_pixel += 4;
  if (context_.device().shares_host_memory()) run.receiver_bytes += stream_memory_;
}

template <class T>
void SeparationOutputs::write(const SeparatedFrames<T>& frames) {
  for (auto& [what, stream] : streams_) {
    if (what == Saved::kMask)
      stream.write(context_.device(), frames.first, Planes<const std::uint8_t>(frames.mask));
    if (what == Saved::kBackground) stream.write(context_.device(), frames.first, frames.background);
    if (what == Saved::kForeground) write_foreground(frames, stream);
    if (what == Saved::kOverlay) write_overlay(frames, stream);
  }
  if (!blobs_output_.empty()) write_blobs(frames.first, frames.mask);
}

template <class T>
void SeparationOutputs::write_foreground(const SeparatedFrames<T>& frames, PictureStream& stream) {
  Device& device = context_.device();
  const FramesView<const T> input = frames.input.luma;
  const FramesView<const T> background = frames.background.luma;
  const auto largest = static_cast<float>(video_.largest_sample());
  if (options_.foreground == ForegroundScale::kSigned && options_.format == PictureFormat::kNpy) {
    const Frames<float> exact = device.frames<float>(input.width(), input.height(), input.count(), kScratch);
    device.launch(FloatDifference<T>{input, background, 1, 0, largest, *exact});
    return stream.write(device, frames.first, Planes<const float>(*exact));
  }
  const Frames<T> shown = device.frames<T>(input.width(), input.height(), input.count(), kScratch);
  std::vector<float> ranges(input.count(), largest);
  if (options_.foreground == ForegroundScale::kDisplay) {
    device.launch(AbsoluteDifference<T>{input, background, *shown});
    ranges = largest_of<T>(device, *shown);
  }
  for (Index k = 0; k < input.count(); ++k) {
    device.launch(ShownDifference<T>{input.range(k, 1), background.range(k, 1), largest / 2 / ranges[k],
                                     largest / 2, largest, shown->range(k, 1)});
  }
  stream.write(device, frames.first, Planes<const T>(*shown));
}

template <class T>
void SeparationOutputs::write_overlay(const SeparatedFrames<T>& frames, PictureStream& stream) {
  Device& device = context_.device();
  constexpr std::array<float, 3> kMagenta = {150, 212, 235};
  std::array<Frames<std::uint8_t>, 3> planes;
  for (int plane = 0; plane < 3; ++plane) {
    const int step = plane == 0 ? 1 : 2;
    planes[plane] = device.frames<std::uint8_t>(ceil_div(video_.width, step), ceil_div(video_.height, step),
                                                frames.mask.count(), kScratch);
    const float gain = 255 / (shown_.white - shown_.black);
    const float offset =
        plane == 0 ? -gain * shown_.black : 128 - gain * static_cast<float>(video_.largest_sample() + 1) / 2;
    device.launch(TintMask<T>{plane_of(frames.input, plane), gain, offset, frames.mask, step, kMagenta[plane],
                              *planes[plane]});
  }
  stream.write(device, frames.first, Planes<const std::uint8_t>(*planes[0], *planes[1], *planes[2]));
}

void SeparationOutputs::write_blobs(Index first, FramesView<const std::uint8_t> masks) {
  if (!blobs_) {
    blobs_.emplace(blobs_piece(first), std::vector<std::string>{"frame", "blob", "x", "y", "area", "left",
                                                                "top", "width", "height", "time"});
  }
  const PixelMap& map = video_.to_input;
  const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
  Index frame = first;
  for (const std::vector<Blob>& blobs : find_blobs(context_.device(), masks)) {
    Index number = 0;
    for (const auto& [area, x, y, box] : blobs) {
      blobs_->row(video_.first_frame + frame, number++, rounded(map.input_x(x)), rounded(map.input_y(y)),
                  rounded(static_cast<double>(area) * map.step_x * map.step_y),
                  rounded(map.left + box.left * map.step_x), rounded(map.top + box.top * map.step_y),
                  rounded(box.width * map.step_x), rounded(box.height * map.step_y), video_.times[frame]);
    }
    ++frame;
  }
}

std::filesystem::path SeparationOutputs::blobs_piece(Index first) const {
  return context_.checkpoints().file(blobs_output_.stem().string() + '@' + std::to_string(first) + ".csv");
}

Checkpoints::Record SeparationOutputs::close_piece(FrameRange frames) {
  Checkpoints::Record record;
  for (auto& [what, stream] : streams_)
    std::ranges::move(stream.close_piece(frames), std::back_inserter(record.files));
  if (blobs_) {
    blobs_->finish();
    blobs_.reset();
    record.files.push_back(blobs_piece(frames.first));
  }
  return record;
}

void SeparationOutputs::join(const std::vector<FrameRange>& pieces) {
  const auto timer = context_.time("join");
  for (auto& [what, stream] : streams_) stream.join(pieces);
  if (blobs_output_.empty()) return;
  OutputFile table(blobs_output_);
  for (const FrameRange& piece : pieces) {
    const MappedFile rows(blobs_piece(piece.first));
    // Each piece starts with the names of the columns.
    table.append(rows.bytes().substr(piece.first == 0 ? 0 : rows.bytes().find('\n') + 1));
  }
  table.close();
}

template void SeparationOutputs::write(const SeparatedFrames<std::uint8_t>&);
template void SeparationOutputs::write(const SeparatedFrames<std::uint16_t>&);

SeparationRun run_within(JobContext& context) {
  return {
      .threads = context.threads(),
      .memory_cap = context.memory_cap(),
      .progress = context.progress(),
      .add_time = [&context](const std::string& stage, double seconds) { context.add_time(stage, seconds); }};
}

void report(JobContext& context, const SeparationSummary& separation, const Summary& to) {
  for (const std::string& warning : separation.warnings) context.warn(warning);
  to.set("method", std::string(to_string(separation.chosen.method)));
  if (separation.solver) report(*separation.solver, to);
  if (separation.chosen.method == Method::kAlm)
    to.set("scenes", separation.scenes.size()).set("stabilised", separation.is_stabilised);
}

}  // namespace rpca
