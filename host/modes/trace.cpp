#include "host/modes/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace rpca::modes {
namespace {

/// In samples. A longer run of equal positions is a rest, and a longer gap may hide anything.
constexpr Index kLongestBridge = 4;
/// Timestamps are often rounded to a millisecond, so a time this near to a sample, in steps, meets it.
constexpr double kSlack = 0.15;

bool is_same_place(const TrackSample& a, const TrackSample& b) {
  return a.steady_x == b.steady_x && a.steady_y == b.steady_y;
}

std::vector<TrackSample> without_repeats(const std::vector<TrackSample>& samples) {
  std::vector<TrackSample> kept;
  for (auto run = samples.begin(); run != samples.end();) {
    const auto end = std::find_if_not(run, samples.end(),
                                      [&](const TrackSample& next) { return is_same_place(*run, next); });
    kept.insert(kept.end(), run, end - run > kLongestBridge ? end : run + 1);
    run = end;
  }
  return kept;
}

}  // namespace

TimeGrid grid_between(double start, double end, double step) {
  constexpr double kMostSteps = 1 << 24;
  const double steps = std::floor((end - start) / step + kSlack);
  if (steps > kMostSteps) {
    throw InputError(
        fmt::format("a track runs from {:g} s to {:g} s in steps of {:g} s, which is too long to analyse: "
                    "check its frame numbers and times, or analyse it in parts",
                    start, end, step));
  }
  return {start, step, std::max<Index>(static_cast<Index>(steps) + 1, 0)};
}

Trace::Trace(const CameraTrack& camera, double pixels_per_unit) {
  const std::vector<TrackSample>& all = camera.samples;
  std::vector<double> strides;
  for (std::size_t i = 1; i < all.size(); ++i)
    strides.push_back(static_cast<double>(all[i].frame - all[i - 1].frame));
  if (strides.empty() || all.back().time <= all.front().time) return;
  frames_per_sample_ = median(strides);
  frame_interval_ =
      (all.back().time - all.front().time) / static_cast<double>(all.back().frame - all.front().frame);

  for (TrackSample sample : all) {
    if (sample.status != SampleStatus::kMeasured || !std::isfinite(sample.steady_x + sample.steady_y))
      continue;
    if (!samples_.empty() && sample.time <= samples_.back().time) continue;
    sample.steady_x /= pixels_per_unit;
    sample.steady_y /= pixels_per_unit;

    samples_.push_back(sample);
  }
  samples_ = without_repeats(samples_);
}

double Trace::frame_at(double time) const {
  return static_cast<double>(samples_.front().frame) + (time - first_time()) / frame_interval_;
}

TimeGrid Trace::grid(double step) const { return grid_between(first_time(), last_time(), step); }

Index Trace::sample_before(double time) const {
  return std::max<Index>(
      std::ranges::upper_bound(samples_, time, {}, &TrackSample::time) - samples_.begin() - 1, 0);
}

bool Trace::is_joined_to_next(Index index) const {
  if (index < 0 || index + 1 >= size()) return false;
  const TrackSample& from = samples_[index];
  const TrackSample& to = samples_[index + 1];
  // A variable frame rate stretches the time between frames, and a pause in the recording does so far more.
  return static_cast<double>(to.frame - from.frame) <= kLongestBridge * frames_per_sample_ &&
         to.time - from.time <= 3 * kLongestBridge * sample_interval();
}

Dense Trace::resample(const TimeGrid& grid) const {
  Dense values(grid.count, kChannels);
  const double slack = kSlack * std::min(grid.step, sample_interval());
  Index before = sample_before(grid.start);
  for (Index row = 0; row < grid.count; ++row) {
    const double time = grid.at(row);
    while (before + 1 < size() && samples_[before + 1].time <= time + slack) ++before;
    const double since = time - samples_[before].time;
    if (since < -slack || (since > slack && !is_joined_to_next(before))) {
      values(row, kX) = values(row, kY) = values(row, kSpin) = kUnknown;
      continue;
    }
    const Index first = before - (is_joined_to_next(before - 1) ? 1 : 0);
    Index last = before;
    while (last < before + 2 && is_joined_to_next(last)) ++last;
    for (Index i = first; i <= last; ++i) {
      double weight = 1;
      for (Index j = first; j <= last; ++j) {
        if (j != i) weight *= (time - samples_[j].time) / (samples_[i].time - samples_[j].time);
      }
      values(row, kX) += weight * samples_[i].steady_x;
      values(row, kY) += weight * samples_[i].steady_y;
      values(row, kSpin) += weight * samples_[i].spin;
    }
  }
  return values;
}

Index Trace::drop_nearest(const std::vector<double>& times) {
  constexpr Index kLeastLeft = 2;
  std::vector<TrackSample> kept = samples_;
  for (const double time : times) {
    const Index before = sample_before(time);
    const bool is_next_nearer =
        before + 1 < size() && samples_[before + 1].time - time < time - samples_[before].time;
    kept[before + (is_next_nearer ? 1 : 0)].status = SampleStatus::kLost;
  }
  const auto dropped =
      std::erase_if(kept, [](const TrackSample& sample) { return sample.status == SampleStatus::kLost; });
  if (std::ssize(kept) < kLeastLeft) return 0;
  samples_ = std::move(kept);
  return static_cast<Index>(dropped);
}

}  // namespace rpca::modes
