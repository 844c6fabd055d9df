#include "host/modes/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/modes/find_modes.hpp"
#include "host/modes/outliers.hpp"

namespace rpca::modes {
namespace {

/// A camera in which something moves.
struct View {
  std::size_t camera;
  Trace trace;
  /// Against the first camera, if it is known.
  std::optional<double> given_seconds;
  /// Against the first view.
  Alignment alignment;

  double start() const { return trace.first_time() - alignment.seconds; }
  double end() const { return trace.last_time() - alignment.seconds; }
  Dense at(const TimeGrid& times) const {
    return trace.resample({times.start + alignment.seconds, times.step, times.count});
  }
};

class Analysis {
 public:
  Analysis(const std::vector<CameraTrack>& cameras, const ModesOptions& options, int threads)
      : cameras_(cameras), options_(options), pool_(threads) {
    motion_.unit = options.scale.empty() ? "px" : options.unit;
    motion_.cameras.resize(cameras.size());
    std::vector<std::optional<View>> found(cameras.size());
    pool_.run(std::ssize(cameras), [&](Index camera) { found[camera] = view_of(camera); });
    for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
      if (std::optional<View>& view = found[camera]) {
        views_.push_back(std::move(*view));
      } else {
        motion_.warnings.push_back(
            fmt::format("nothing moves in {}, so it is left out of the modes", label(camera)));
      }
    }
  }

  Motion run(Device& device) {
    if (views_.empty()) return motion_;
    align_views();
    if (options_.robust) {
      drop_outliers(device);
      align_views();
    }
    if (const View& first = views_.front(); first.camera > 0) {
      motion_.warnings.push_back(fmt::format("times and frames are those of {}, the first in the modes{}",
                                             label(first.camera),
                                             first.given_seconds ? "" : ", and lags count from it"));
    }
    const AlignedTracks tracks = stack();
    motion_.times = tracks.times;
    motion_.first_frame = views_.front().trace.frame_at(tracks.times.start);
    motion_.frame_rate = 1 / views_.front().trace.frame_interval();
    for (const View& view : views_) record_lag(view);
    find_modes(tracks, motion_, pool_);
    if (std::ranges::none_of(motion_.pca, &Mode::is_periodic)) {
      motion_.warnings.emplace_back(
          "no frequency is given: the motion is not periodic, or shows too few cycles to tell");
    }
    return motion_;
  }

 private:
  std::string label(std::size_t camera) const { return camera_label(cameras_, camera); }
  double pixels_per_unit(std::size_t camera) const {
    return options_.scale.empty() ? 1 : options_.scale[std::min(camera, options_.scale.size() - 1)];
  }

  /// Empty if nothing moves.
  std::optional<View> view_of(std::size_t camera) {
    const Trace trace(cameras_[camera]);
    motion_.cameras[camera].frame_rate = 1 / trace.frame_interval();
    if (!shows_motion(trace)) return std::nullopt;
    View view{camera, Trace(cameras_[camera], pixels_per_unit(camera))};
    if (const std::optional<double> lag = options_.lags.empty() ? std::nullopt : options_.lags[camera];
        lag && camera > 0) {
      view.given_seconds = *lag * trace.frame_interval();
    }
    return view;
  }

  double first_view_seconds() const { return views_.front().given_seconds.value_or(0); }

  /// `to_first` is what `align` found against the first view.
  Alignment alignment_of(const View& view, const Alignment& to_first) {
    if (view.given_seconds) return {*view.given_seconds - first_view_seconds(), LagSource::kGiven};
    if (&view == views_.data()) return {0, LagSource::kReference};
    // A camera that shares too little with the first may still match another.
    for (const View* earlier = views_.data(); earlier != &view; ++earlier) {
      Alignment found = earlier == views_.data() ? to_first : align(earlier->trace, view.trace, pool_);
      if (found.source == LagSource::kUnmatched) continue;
      found.seconds += earlier->alignment.seconds;
      const LagSource base = earlier->alignment.source;
      if (base == LagSource::kUnmatched || base == LagSource::kAmbiguous) found.source = base;
      return found;
    }
    return {};
  }

  /// Leaves out any camera that then adds nothing.
  void align_views() {
    std::vector<Alignment> to_first(views_.size());
    pool_.run(std::ssize(views_), [&](Index at) {
      if (at > 0 && !views_[at].given_seconds)
        to_first[at] = align(views_.front().trace, views_[at].trace, pool_);
    });
    for (std::size_t at = 0; at < views_.size(); ++at)
      views_[at].alignment = alignment_of(views_[at], to_first[at]);
    const TimeGrid times = common_times();
    const auto absent = std::ranges::find_if(
        views_, [&](const View& view) { return std::isnan(variance(view.at(times).col(kX))); });
    if (absent == views_.end() || views_.size() == 1) return;
    motion_.warnings.push_back(
        fmt::format("{} saw the object at no time that the others did, so it is left out of the modes: check "
                    "'modes.lags'",
                    label(absent->camera)));
    views_.erase(absent);
    align_views();
  }

  /// The time that all cameras share, unless that would waste most of the longest recording.
  TimeGrid common_times() const {
    double start = std::ranges::max_element(views_, {}, &View::start)->start();
    double end = std::ranges::min_element(views_, {}, &View::end)->end();
    const View& longest =
        *std::ranges::max_element(views_, {}, [](const View& view) { return view.end() - view.start(); });
    if (end - start < (longest.end() - longest.start()) / 2) {
      start = longest.start();
      end = longest.end();
    }
    // On the first camera's frames.
    const Trace& first = views_.front().trace;
    const double step = first.sample_interval();
    return grid_between(first.first_time() + step * std::ceil((start - first.first_time()) / step - 0.1), end,
                        step);
  }

  AlignedTracks stack() const {
    const TimeGrid times = common_times();
    AlignedTracks tracks{.positions = Dense(times.count, 0),
                         .times = times,
                         .pixel = 1 / pixels_per_unit(views_.front().camera)};
    for (const View& view : views_) {
      const Dense values = view.at(times);
      for (const Channel channel : {kX, kY}) {
        tracks.positions.values.insert(tracks.positions.values.end(), values.col(channel).begin(),
                                       values.col(channel).end());
        ++tracks.positions.cols;
      }
      tracks.spins.emplace_back(values.col(kSpin).begin(), values.col(kSpin).end());
      tracks.pixel = std::min(tracks.pixel, 1 / pixels_per_unit(view.camera));
    }
    return tracks;
  }

  void drop_outliers(Device& device) {
    const AlignedTracks tracks = stack();
    const std::vector<std::vector<Index>> outliers = find_outliers(device, tracks.positions);
    for (std::size_t i = 0; i < views_.size(); ++i) {
      std::vector<double> times;
      for (const Channel channel : {kX, kY}) {
        for (const Index row : outliers[2 * i + channel])
          times.push_back(tracks.times.at(row) + views_[i].alignment.seconds);
      }
      motion_.cameras[views_[i].camera].outliers = views_[i].trace.drop_nearest(times);
    }
  }

  void record_lag(const View& view) {
    CameraResult& result = motion_.cameras[view.camera];
    result.source = view.alignment.source;
    result.agreement = view.alignment.agreement;
    if (result.source == LagSource::kUnmatched) {
      motion_.warnings.push_back(
          fmt::format("the lag of {} is unknown, as its track is too short or too unlike that of {}; they "
                      "are taken to start "
                      "together: set 'modes.lags' if they do not",
                      label(view.camera), label(views_.front().camera)));
      return;
    }
    result.lag_seconds = view.alignment.seconds + first_view_seconds();
    result.lag =
        view.given_seconds ? options_.lags[view.camera].value_or(0) : result.lag_seconds * result.frame_rate;
    if (result.source == LagSource::kAmbiguous) {
      motion_.warnings.push_back(
          fmt::format("the lag of {} is ambiguous, as the motion repeats itself or its mirror image; the "
                      "smallest that fits, "
                      "{:.2f} frames, is taken: set 'modes.lags' if you know better",
                      label(view.camera), result.lag));
    }
  }

  const std::vector<CameraTrack>& cameras_;
  const ModesOptions& options_;
  ThreadPool pool_;
  std::vector<View> views_;
  Motion motion_;
};

}  // namespace

Motion analyse(Device& device, const std::vector<CameraTrack>& cameras, const ModesOptions& options,
               int threads) {
  check_camera_count(options, cameras.size());
  Motion motion = Analysis(cameras, options, threads).run(device);
  forget_fourier_tables();
  return motion;
}

std::string camera_label(const std::vector<CameraTrack>& cameras, std::size_t index) {
  const std::string& name = cameras.at(index).name;
  return name.empty() ? fmt::format("camera {}", index) : fmt::format("camera {} ({})", index, name);
}

}  // namespace rpca::modes
