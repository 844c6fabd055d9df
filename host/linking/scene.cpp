#include "host/linking/scene.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace rpca::linking {
namespace {

/// Moves the most confident detection at each place to the front, in order of place, and returns their
/// number.
int sort_distinct(std::span<Detection> detections) {
  std::ranges::sort(detections, [](const Detection& a, const Detection& b) {
    if (a.at[0] != b.at[0]) return a.at[0] < b.at[0];
    return std::tie(a.at, b.confidence) < std::tie(b.at, a.confidence);
  });
  return static_cast<int>(std::ranges::unique(detections, {}, &Detection::at).begin() - detections.begin());
}

}  // namespace

Scene::Scene(Geometry kind, Timeline frames, std::vector<Detection> all, ThreadPool& pool)
    : geometry(kind), timeline(frames), detections(std::move(all)), starts(frames.steps + 1) {
  constexpr Index kDetectionsPerTask = 8192;
  checked_int(std::ssize(detections));
  for_each_run(pool, size(), kDetectionsPerTask, [&](int first, int end) {
    for (int at = first; at < end; ++at)
      detections[at].frame = (detections[at].frame - timeline.first_frame) / timeline.stride;
  });
  if (!std::ranges::is_sorted(detections, {}, &Detection::frame))
    std::ranges::sort(detections, {}, &Detection::frame);
  for (const Detection& detection : detections) ++starts[detection.frame + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<int> distinct(steps());
  for_each_run(pool, steps(), 1 + kDetectionsPerTask * steps() / (size() + 1), [&](int first, int end) {
    for (int step = first; step < end; ++step)
      distinct[step] = sort_distinct(std::span(detections).subspan(starts[step], count(step)));
  });
  int kept = 0;
  for (int step = 0; step < steps(); ++step) {
    if (kept < starts[step])
      std::copy(detections.begin() + starts[step], detections.begin() + starts[step] + distinct[step],
                detections.begin() + kept);
    starts[step] = kept;
    kept += distinct[step];
  }
  starts.back() = kept;
  detections.resize(kept);
  numbers_.resize(kept);
  std::iota(numbers_.begin(), numbers_.end(), 0);
}

std::vector<Coordinates> Scene::positions(std::span<const int> chosen) const {
  std::vector<Coordinates> all(chosen.size());
  std::ranges::transform(chosen, all.begin(), [&](int detection) { return at(detection); });
  return all;
}

}  // namespace rpca::linking
