#include "host/video/array_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "host/io/open_array.hpp"
#include "host/text/text.hpp"
#include "host/video/array_levels.hpp"

namespace rpca {
namespace {

constexpr Index kMostArrayFrames = Index{1} << 24;

bool could_be_colours(Index length) { return length == 1 || length == 3 || length == 4; }

/// MATLAB's custom or NumPy's, unless only another axis could hold the colours.
std::string usual_axes(const ArrayFile& array) {
  const std::vector<Index>& shape = array.shape();
  const bool is_from_matlab = array.header().is_from_matlab;
  if (shape.size() != 4) return is_from_matlab ? "hwt" : "thw";
  const char* usual = is_from_matlab ? "hwct" : "thwc";
  for (const std::string_view axes : {usual, "thwc", "hwct", "tchw"}) {
    if (could_be_colours(shape[axes.find('c')])) return std::string(axes);
  }
  return usual;
}

/// The length of each axis, and the elements between its steps in the file.
struct ArrayAxis {
  Index length = 1;
  Index stride = 1;
};

struct ArrayAxes {
  ArrayAxis time;
  ArrayAxis down;
  ArrayAxis across;
  ArrayAxis colour;
};

ArrayAxes find_axes(const ArrayFile& array, std::string letters) {
  const std::vector<Index>& shape = array.shape();
  const auto refusal = [&](const std::string& problem) {
    return InputError(fmt::format("{}: the array is {}, {}", array.name(),
                                  shape.empty() ? "one number" : shape_text(shape), problem));
  };
  if (shape.size() != 3 && shape.size() != 4)
    throw refusal("but a video has 3 or 4 axes: reshape it, or give a matrix to decompose");
  if (array.size() == 0) throw refusal("which is empty");
  letters = lower_case(letters);
  if (letters.empty()) letters = usual_axes(array);
  const std::string_view all = std::string_view("thwc").substr(0, shape.size());
  if (!std::ranges::is_permutation(letters, all)) {
    throw refusal(fmt::format("so 'video.axes' must be the letters {} in some order", all));
  }

  std::map<char, ArrayAxis> axes;
  Index stride = 1;
  for (std::size_t step = 0; step < shape.size(); ++step) {
    const std::size_t axis = array.order() == NpyOrder::kFortran ? step : shape.size() - 1 - step;
    axes[letters[axis]] = {shape[axis], stride};
    stride *= shape[axis];
  }
  if (!could_be_colours(axes['c'].length))
    throw refusal("but a colour axis has a length of 1, 3 or 4: check 'video.axes'");
  if (axes['t'].length > kMostArrayFrames)
    throw refusal(fmt::format("which passes the limit of {} frames: split it", kMostArrayFrames));
  check_picture_size(array.name(), axes['w'].length, axes['h'].length);
  return {axes['t'], axes['h'], axes['w'], axes['c']};
}

/// What all readers of one array share.
struct Reel {
  Reel(const std::filesystem::path& path, const VideoOptions& options)
      : array(open_array(path, ArrayUse::kVideo, options.variable)),
        axes(find_axes(array, options.axes)),
        levels(choose_levels(ArrayFile(array))) {
    footage = {.frame_rate = kAssumedFrameRate,
               .has_timestamps = false,
               .decoder = "software (array)",
               .warnings = levels.warnings};
    for (Index frame = 0; frame < axes.time.length; ++frame) {
      footage.times.push_back(static_cast<double>(frame) / kAssumedFrameRate);
      footage.key_frames.push_back(frame);
    }
    // What came from MATLAB through NumPy looks just like this.
    if (options.axes.empty() && array.shape().size() == 3 && axes.time.stride == 1 && axes.time.length > 1) {
      footage.warnings.push_back(
          fmt::format("read as {} frames of {}x{}; if time is the last axis, set 'video.axes' to hwt",
                      axes.time.length, axes.across.length, axes.down.length));
    }
  }

  ArrayFile array;
  ArrayAxes axes;
  ArrayLevels levels;
  InputScan footage;
};

/// A job may open its input more than once, and unpacking or surveying an array takes long.
std::shared_ptr<const Reel> shared_reel(const std::filesystem::path& path, const VideoOptions& options) {
  using Key =
      std::tuple<std::string, std::filesystem::file_time_type, std::uintmax_t, std::string, std::string>;
  static std::mutex mutex;
  static std::map<Key, std::weak_ptr<const Reel>> open;
  const std::scoped_lock lock(mutex);
  std::erase_if(open, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Reel>& known =
      open[{path, last_write_time(path), file_size(path), options.variable, options.axes}];
  std::shared_ptr<const Reel> reel = known.lock();
  if (!reel) known = reel = std::make_shared<const Reel>(path, options);
  return reel;
}

template <class T>
class ArrayReader final : public PictureReader {
 public:
  explicit ArrayReader(std::shared_ptr<const Reel> reel) : reel_(std::move(reel)), array_(reel_->array) {}

  const InputScan& footage() const override { return reel_->footage; }
  std::string locate(Index frame) const override {
    return fmt::format("{} (frame {})", array_.name(), frame);
  }
  std::unique_ptr<PictureReader> fork(const DecodeResources& /*resources*/) const override {
    return std::make_unique<ArrayReader>(reel_);
  }

  RawPicture picture(Index frame) override {
    if (frame < first_ || frame >= first_ + count_) fetch_block(frame);
    const auto [time, down, across, colour] = reel_->axes;
    // Lines run the way the file does, and the device turns them.
    const bool transposes = down.stride < across.stride;
    const ArrayAxis along = in_block(transposes ? down : across);
    const ArrayAxis lines = in_block(transposes ? across : down);
    const T* samples = block_.data() + (frame - first_) * time.stride;
    Index pitch = greater(lines.stride, along.length * colour.length);
    if (along.stride != colour.length || (colour.length > 1 && colour.stride != 1)) {
      samples = interleave(samples, along, lines, in_block(colour));
      pitch = along.length * colour.length;
    }
    return {.width = along.length,
            .height = lines.length,
            .model = colour.length == 1 ? ColourModel::kGray : ColourModel::kRgb,
            .bit_depth = reel_->levels.bit_depth,
            .planes = {RawPlane{samples, pitch * kBytes<T>, static_cast<int>(colour.length)}},
            .channels = {RawChannel{0, 0}, {0, 1}, {0, 2}},
            .orientation = {.transposes = transposes}};
  }

 private:
  /// The block is the array with a shorter time axis.
  ArrayAxis in_block(ArrayAxis axis) const {
    const ArrayAxis& time = reel_->axes.time;
    return {axis.length, axis.stride > time.stride ? axis.stride / time.length * count_ : axis.stride};
  }

  /// Unless time is the slowest axis, one frame lies all over the file, and its neighbours come almost free.
  void fetch_block(Index frame) {
    constexpr Index kBlockBytes = Index{64} << 20;
    constexpr Index kMostFrames = 64;
    constexpr Index kReleased = Index{1} << 20;
    const ArrayAxis& time = reel_->axes.time;
    const Index whole_run = time.length * time.stride;
    const Index runs = array_.size() / whole_run;
    const Index frames =
        runs == 1 ? 1 : clamped<Index>(kBlockBytes / (runs * time.stride * kBytes<T>), 1, kMostFrames);
    count_ = 0;
    first_ = frame / frames * frames;
    const Index run = lesser(frames, time.length - first_) * time.stride;
    block_.resize(runs * run);
    Index released = first_ * time.stride;
    for (Index index = 0; index < runs; ++index) {
      const Index start = index * whole_run + first_ * time.stride;
      reel_->levels.read(array_, start, run, &block_[index * run], scratch_);
      if (start - released < kReleased && index + 1 < runs) continue;
      array_.release(released, start + run - released);
      released = start + run;
    }
    count_ = run / time.stride;
  }

  const T* interleave(const T* from, ArrayAxis along, ArrayAxis lines, ArrayAxis colour) {
    packed_.resize(lines.length * along.length * colour.length);
    for (Index line = 0; line < lines.length; ++line) {
      for (Index channel = 0; channel < colour.length; ++channel) {
        const T* source = from + line * lines.stride + channel * colour.stride;
        T* target = &packed_[line * along.length * colour.length + channel];
        for (Index x = 0; x < along.length; ++x) target[x * colour.length] = source[x * along.stride];
      }
    }
    return packed_.data();
  }

  std::shared_ptr<const Reel> reel_;
  ArrayFile array_;
  /// The frames that the block holds.
  Index first_ = 0;
  Index count_ = 0;
  std::vector<T> block_;
  std::vector<T> packed_;
  std::vector<double> scratch_;
};

}  // namespace

std::unique_ptr<PictureReader> open_array_video(const std::filesystem::path& path,
                                                const VideoOptions& options) {
  std::shared_ptr<const Reel> reel = shared_reel(path, options);
  if (reel->levels.bit_depth == 8) return std::make_unique<ArrayReader<std::uint8_t>>(std::move(reel));
  return std::make_unique<ArrayReader<std::uint16_t>>(std::move(reel));
}

}  // namespace rpca
